//! Bad input gets one clear message and leaves nothing behind.

use crate::harness::Scratch;

#[test]
fn imports_that_cannot_work_are_refused() {
    let scratch = Scratch::with_town();
    let refuses = |csv: &str, options: &str, expected| {
        scratch.write("bad.csv", csv);
        scratch.refuses(
            &format!("import town --roads town/roads.geojson --crashes bad.csv {options}"),
            expected,
        );
    };
    refuses("date,lon,lat\n2020-01-01,2.17,41.39\n", "", "no crash lies within 50 m of the network");
    refuses("date,lon,lat\n01/02/2020,-30,45\n", "", "--date-order");
    refuses("date,lon,lat\nsoon,-30,45\n", "", "the first is `soon`");
    refuses("date,lon,lat\n2020-01-01,-30,45\n", "--from 2021-01-01", "between --from and --to");
    refuses("when,lon,lat\nsoon,-30,45\n", "", "--column date=HEADER");
    refuses("date,lon,lat\n2020-01-01,-30,45\n", "--column date=when", "no column `when`");
    refuses("date,a,b\n2020-01-01,3,4\n", "", "--column longitude=HEADER");
    refuses("date,lon,lat\n", "", "no rows");
    refuses("", "", "empty");
    refuses("PK\u{3}\u{4}\0\0", "", "not a text file");
    refuses("date,lon,lat\n2020-01-01,-30,45\n", "--max-snap 0", "--max-snap");
    refuses("date,lon,lat\n2020-01-01,-30,45\n", "--crashes-crs EPSG:1", "EPSG");

    scratch
        .refuses("import town --roads town/roads.geojson --crashes absent.csv", "absent.csv: No such file");
    scratch.refuses(
        "import ../up --roads town/roads.geojson --crashes town/crashes.csv",
        "cannot name a dataset",
    );
    for name in [
        "absent.gpkg",
        "junk.geojson",
        "junk.gpkg",
        "junk.shp",
        "junk.graphml",
        "junk.graphml.gz",
        "junk.kml",
    ] {
        if name.starts_with("junk") {
            scratch.write(name, "not a road file, though long enough for any header ".repeat(9));
        }
        scratch.refuses(
            &format!("import town --roads {name} --crashes town/crashes.csv"),
            &format!("cannot read roads from {name}"),
        );
    }
    scratch.refuses("simulate town", "already exists");
}

#[test]
fn runs_that_cannot_work_are_refused() {
    let scratch = Scratch::with_town();
    for (arguments, expected) in [
        ("run --arm gatgru", "did you mean `gat-gru`?"),
        ("run --arm gat-gru:epoch=3", "did you mean `epochs`?"),
        ("run --arm count --arm count", "given twice"),
        ("run --dataset twon", "did you mean `town`?"),
        ("run --preset through", "did you mean `thorough`?"),
        ("run --windows 40", "too little history"),
        ("run --seeds 0", "--seeds"),
        ("run --device cuda", "cannot train on CUDA"),
        ("run --name a/b", "cannot name a run"),
        ("wait absent", "no run `absent`"),
        ("compare absent.csv --against count", "absent.csv"),
        ("", "needs a terminal"),
    ] {
        scratch.refuses(arguments, expected);
    }
    Scratch::new().refuses("run", "roadrisk import");
}

#[test]
fn a_fit_that_the_hosts_memory_could_never_hold_is_refused_with_its_size() {
    let scratch = Scratch::with_town_of(1200).under("prlimit --as=4000000000");
    let huge = "gat-gru:layers=8,heads=16,head-size=256,hidden=1024";
    scratch.refuses(
        &format!("run --arm count --arm {huge}"),
        "GB of memory, and a process here can have 4.0 GB",
    );
}
