//! Files that are written where the user says.

use crate::harness::Scratch;

#[test]
fn only_a_file_that_is_as_roadrisk_wrote_it_is_replaced_without_force() {
    let scratch = Scratch::with_town();
    let crashes = scratch.read("town/crashes.csv");
    scratch.refuses("rank town --out town/crashes.csv", "pass --force");
    scratch.refuses("report town --out town/crashes.csv", "pass --force");
    std::os::unix::fs::symlink("town/crashes.csv", scratch.path("link.csv")).unwrap();
    scratch.refuses("rank town --out link.csv", "pass --force");
    assert_eq!(scratch.read("town/crashes.csv"), crashes);

    for command in ["rank town --out list.csv", "rank town --out list.gpkg", "report town --out page.html"] {
        scratch.text(command);
        scratch.text(&format!("{command} --unit junctions"));
    }
    let edited = scratch.read("list.csv").replacen("rank", "RANK", 1);
    scratch.write("list.csv", &edited);
    scratch.refuses("rank town --out list.csv", "is not as roadrisk wrote it");
    assert_eq!(scratch.read("list.csv"), edited);

    scratch.text("rank town --out link.csv --force");
    assert!(scratch.path("link.csv").is_symlink() && scratch.read("town/crashes.csv").starts_with("rank,"));
}
