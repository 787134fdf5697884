//! Stored files that are changed, cut short or lost, and the trash.

use std::fs;
use std::path::{Path, PathBuf};

use crate::harness::{Scratch, files_under};

const IMPORT: &str = "import town --roads town/roads.geojson --crashes town/crashes.csv";

pub fn change_two_bytes(path: &Path, at: usize) {
    let mut bytes = fs::read(path).unwrap();
    bytes[at] ^= 1;
    bytes[at + 1] ^= 1;
    fs::write(path, bytes).unwrap();
}

fn data_files(scratch: &Scratch) -> Vec<PathBuf> {
    files_under(&scratch.path("home/data")).into_iter().filter(|path| path.is_file()).collect()
}

#[test]
fn changed_data_is_refused_and_importing_again_repairs_it() {
    let scratch = Scratch::with_town();
    let ranking = scratch.text("rank town --format csv");
    for path in data_files(&scratch) {
        for tenths in [1, 5, 9] {
            change_two_bytes(&path, fs::read(&path).unwrap().len() * tenths / 10);
            scratch.refuses("rank town", "is damaged; import the same files");
            scratch.text(IMPORT);
        }
        fs::remove_file(&path).unwrap();
        scratch.refuses("rank town", "is missing; import the same files");
        scratch.text(IMPORT);
    }
    assert_eq!(scratch.text("rank town --format csv"), ranking);
}

#[test]
fn a_changed_result_is_left_out_and_a_resume_repairs_it() {
    let scratch = Scratch::with_town();
    scratch.text("run --arm count --arm eb --windows 4 --name first --wait");
    let whole = scratch.text("scores first --format csv");
    let cell = |number: usize| format!("home/runs/first/cells/{number}.json");
    scratch.write(&cell(0), "");
    scratch.write(&cell(1), scratch.read(&cell(1)).replacen(":0.", ":1.", 1));
    scratch.write(&cell(3), scratch.read(&cell(2)));
    for folder in ["claims", "checkpoints"] {
        let _ = fs::remove_dir_all(scratch.path("home/runs/first").join(folder));
    }

    let listed = &scratch.json("runs")[0];
    assert!(listed["state"] == "damaged" && listed["cells_done"] == 5, "{listed}");
    assert!(scratch.failure("wait first").contains("0.json is damaged, as are 2 more"));
    assert!(scratch.remarks("compare first --against count").contains("3 damaged cells"));
    assert_eq!(scratch.json("compare first --against count")[0]["pairs"], 2);
    scratch.text("logs first");
    scratch.text("resume first --wait");
    assert_eq!(scratch.text("scores first --format csv"), whole);
}

#[test]
fn one_bad_entry_leaves_the_rest_of_its_list_and_can_be_repaired() {
    let scratch = Scratch::with_town();
    for name in ["bad", "good"] {
        scratch.text(&format!("run --arm random --seeds 1 --windows 2 --name {name} --wait"));
    }
    scratch.text("resume bad --seeds 2 --wait");
    let scores = scratch.text("scores bad --format csv");
    scratch.text(&IMPORT.replacen("town", "other", 1));
    for path in ["runs/bad/spec.json", "datasets/town.json", "runs/README.txt"] {
        scratch.write(&format!("home/{path}"), "");
    }
    fs::create_dir(scratch.path("home/runs/notes")).unwrap();

    for (list, whole, said) in
        [("runs", "good", "roadrisk resume bad"), ("datasets", "other", "import `town` again")]
    {
        let listed = scratch.json(list);
        assert!(listed.as_array().unwrap().len() == 1 && listed[0]["name"] == whole, "{listed}");
        assert!(scratch.remarks(list).contains(said));
    }
    scratch.text("remove other --dataset --yes");
    scratch.text("remove good --yes");
    assert_eq!(data_files(&scratch).len(), 3, "what cannot be read may still need the data");

    scratch.text("resume bad --wait");
    scratch.text(IMPORT);
    assert_eq!(scratch.text("scores bad --format csv"), scores);
    assert_eq!(scratch.json("datasets")[0]["name"], "town");
}

#[test]
fn data_goes_to_the_trash_with_its_last_user_and_comes_back_with_any() {
    let scratch = Scratch::with_town();
    scratch.text(&format!("{IMPORT} --max-snap 2"));
    let rejects = scratch.read("home/datasets/town.rejects.csv");
    assert_eq!(data_files(&scratch).len(), 3, "the replaced data had no user");
    scratch.text("run --arm random --seeds 1 --windows 2 --name first --wait");
    scratch.text("remove town --dataset --yes");
    assert_eq!(data_files(&scratch).len(), 3);
    scratch.text("remove first --yes");
    assert!(data_files(&scratch).is_empty());

    scratch.text("restore first");
    scratch.text("resume first --seeds 2 --wait");
    scratch.text(IMPORT);
    fs::rename(scratch.path("home/datasets/town.json"), scratch.path("home/datasets/later.json")).unwrap();
    scratch.text("restore town --dataset");
    assert_eq!(scratch.read("home/datasets/town.rejects.csv"), rejects);

    scratch.write("home/data/mine.csv", "a workspace may be the user's own folder");
    for name in ["first", "town --dataset", "later --dataset"] {
        scratch.text(&format!("remove {name} --yes"));
    }
    fs::remove_dir_all(scratch.path("home/trash")).unwrap();
    let left: Vec<_> = files_under(&scratch.path("home")).into_iter().filter(|path| path.is_file()).collect();
    assert_eq!(left, [scratch.path("home/data/mine.csv")]);
}
