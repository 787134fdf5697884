//! Figures and tables for a paper.

use crate::harness::{Scratch, number};

#[test]
fn every_chart_is_written_and_arms_are_labelled_by_what_differs() {
    let scratch = Scratch::with_town();
    let arms = "--arm count --arm 'count:lookback=90d,1y,name=<b>&' --arm gat-gru:epochs=4,lr=0.01,0.001,hidden=8,16";
    scratch.text(&format!("run --preset thorough --windows 6 --seeds 2 {arms} --name a --wait"));
    for view in ["paired", "seeds", "errors", "curve", "windows", "training", "options", "lookback"] {
        scratch.text(&format!("analyse a --view {view} --out {view}.svg"));
        let svg = scratch.read(&format!("{view}.svg"));
        assert!(svg.contains("pt\" height") && !svg.contains("<b>") && !svg.contains("NaN"), "{view}");
        assert_eq!(
            svg.contains("gat-gru lr=0.001 hidden=8"),
            !["options", "lookback"].contains(&view),
            "{view}"
        );
        assert!(!svg.contains("epochs=4"), "{view}");
    }
    let training = scratch.read("training.svg");
    assert!(
        ["Train loss", "Validation loss", "Validation AccHR@20", "\ncount "]
            .iter()
            .all(|text| training.contains(text))
    );

    scratch.text("curves a --out curves.PDF");
    scratch.text("compare a --against count --arm gat-gru:epochs=4,lr=0.01,hidden=8 --out one.png");
    let [pdf, png] = ["curves.PDF", "one.png"].map(|name| std::fs::read(scratch.path(name)).unwrap());
    assert!(pdf.starts_with(b"%PDF") && String::from_utf8_lossy(&pdf).contains("DejaVuSans"));
    assert_eq!((&png[1..4], u32::from_be_bytes(png[16..20].try_into().unwrap())), (&b"PNG"[..], 1020));
    scratch.text("curves a --out curves.csv");
    assert_eq!(scratch.read("curves.csv"), scratch.text("curves a --format csv"));

    scratch.write("mine.pdf", "mine");
    scratch.refuses("analyse a --out mine.pdf", "already exists");
    scratch.refuses("analyse a --out a.eps", ".pdf, .svg or .png");
    scratch.refuses("analyse a --view metrics --out a.pdf", "no chart");
}

#[test]
fn the_summary_is_arms_by_datasets_with_the_best_in_bold() {
    let scratch = Scratch::new();
    let mut rows = "dataset,arm,seed,window,metric,value\n".to_owned();
    for (dataset, level) in [("a_1", 0.5), ("b", 0.8)] {
        rows += &format!("{dataset},count,,2020-01-01,acchr@20,0.6\n");
        for (seed, luck) in [(1, -0.01), (2, 0.0), (3, 0.01)] {
            rows += &format!("{dataset},net,{seed},2020-01-01,acchr@20,{}\n", level + luck);
        }
    }
    scratch.write("scores.csv", rows);
    scratch.text("analyse scores.csv --view summary --out table.tex");
    let expected = r"\toprule
arm & a\_1 & b & pooled \\
\midrule
count & \textbf{60.00} & 60.00 & 60.00 \\
net & 50.00 $\pm$ 1.00 & \textbf{80.00 $\pm$ 1.00} & \textbf{65.00 $\pm$ 1.00} \\
\bottomrule";
    assert!(scratch.read("table.tex").contains(expected), "{}", scratch.read("table.tex"));
    assert!(scratch.text("analyse scores.csv --view summary").contains("* 80.00 ± 1.00"));
}

#[test]
fn the_baseline_is_validated_as_a_network_is() {
    let scratch = Scratch::with_town();
    scratch.text("run --preset thorough --windows 4 --seeds 1 --arm count --arm constant --arm gat-gru:epochs=3 --name a --wait");
    let board = scratch.json("analyse a --view training");
    let validation = |arm: &str| {
        number(&board.as_array().unwrap().iter().find(|row| row["arm"] == arm).unwrap()["validation"])
    };
    assert!((validation("constant") - 0.2).abs() < 0.01 && validation("count") > 0.4);
    assert_eq!(board[0]["validation"], scratch.json("runs a")["validation"]);
    let last = scratch.json("curves a").as_array().unwrap().last().unwrap().clone();
    assert!((number(&last["value"]) - validation("gat-gru:epochs=3")).abs() < 1e-6, "{last}");
}
