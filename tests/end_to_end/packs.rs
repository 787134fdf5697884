//! Handing a run to someone else.

use std::io::{Cursor, Read, Write};

use serde_json::json;

use crate::harness::{Scratch, files_under};

fn members(bytes: &[u8]) -> Vec<(String, Vec<u8>)> {
    let mut zip = zip::ZipArchive::new(Cursor::new(bytes)).unwrap();
    let member = |index| {
        let mut file = zip.by_index(index).unwrap();
        let mut content = Vec::new();
        file.read_to_end(&mut content).unwrap();
        (file.name().unwrap().into_owned(), content)
    };
    (0..zip::ZipArchive::new(Cursor::new(bytes)).unwrap().len()).map(member).collect()
}

fn zipped(members: &[(String, Vec<u8>)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in members {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(content).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn a_packed_run_opens_elsewhere_and_repeats_bit_for_bit() {
    let author = Scratch::with_town();
    let arms = "--arm count --arm gat-gru:epochs=2,lr=0.001..0.01 --trials 2";
    author.text(&format!(
        "tune --preset thorough --windows 3 --seeds 2 {arms} --name a --tag paper --on-end true --wait"
    ));
    author.text("pack a");
    let pack = std::fs::read(author.path("a.zip")).unwrap();
    let home = author.path("").display().to_string();
    for (name, content) in members(&pack) {
        let text = String::from_utf8_lossy(&content);
        assert!(!text.contains(&home) && !name.contains("on-end") && !name.contains("attempts"), "{name}");
        assert!(name != "README.txt" || text.contains("roadrisk tune --preset thorough"));
    }

    let reader = Scratch::new();
    reader.write("a.zip", &pack);
    assert_eq!(reader.json("unpack a.zip")["tags"], json!(["paper"]));
    for command in
        ["scores a", "curves a", "forecasts a --window next", "rank town --run a --arm count --limit 5"]
    {
        assert_eq!(reader.json(command), author.json(command), "{command}");
    }
    assert_eq!(reader.json("repeat a"), json!({ "cells": 9, "same": 9 }));
    reader.refuses("unpack a.zip", "--name");

    let other = Scratch::with_town_of(120);
    other.write("a.zip", &pack);
    let own = other.json("datasets town");
    assert!(other.remarks("unpack a.zip --name theirs").contains("is other data"));
    assert_eq!((other.json("datasets town"), other.json("repeat theirs")["same"].clone()), (own, json!(9)));
}

#[test]
fn a_pack_that_is_not_whole_adds_nothing_and_only_its_own_files_are_taken() {
    let scratch = Scratch::with_town();
    scratch.text("run --arm count --name a --wait");
    scratch.text("pack a");
    let pack = std::fs::read(scratch.path("a.zip")).unwrap();
    scratch.write("cut.zip", &pack[..pack.len() / 2]);
    scratch.refuses("unpack cut.zip --name b", "not a zip file");
    for (ending, expected) in
        [("links.parquet", "damaged"), ("cells/0.json", "damaged"), ("spec.json", "damaged")]
    {
        let mut changed = members(&pack);
        changed.iter_mut().find(|(name, _)| name.ends_with(ending)).unwrap().1[40] ^= 1;
        scratch.write("changed.zip", zipped(&changed));
        scratch.refuses("unpack changed.zip --name b", expected);
    }
    let mut padded = members(&pack);
    padded.extend(
        ["../stray", "runs/a/on-end.json", "runs/a/cells/../../../../stray"]
            .map(|name| (name.to_owned(), vec![b'x'])),
    );
    scratch.write("padded.zip", zipped(&padded));
    scratch.text("unpack padded.zip --name b");
    assert!(
        files_under(&scratch.path(""))
            .iter()
            .all(|path| !path.ends_with("stray") && !path.ends_with("on-end.json"))
    );
}
