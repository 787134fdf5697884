//! The CUDA path that ships, on the stand-in driver in `tests/stand-in-gpu`. Only the driver is on the
//! library path, and NVRTC is in a pip environment, as on a server with PyTorch and no toolkit.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::process::Signal;
use serde_json::Value;

use crate::harness::{Scratch, data, eventually, files_under, number};
use crate::python_models;
use crate::terminal::Terminal;

const STAND_IN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stand-in-gpu/with-stand-in");
const FIT: &str = "--arm gat-gru:epochs=3 --windows 1";
const MIB: f64 = (1 << 20) as f64;

/// The folder that the stand-in had pip install NVRTC into.
fn site_packages() -> PathBuf {
    let output = Command::new(STAND_IN).args(["printenv", "STAND_IN_TOOLKIT"]).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    Path::new(String::from_utf8(output.stdout).unwrap().trim()).ancestors().nth(2).unwrap().to_owned()
}

fn driver_only(scratch: &Scratch, switches: &str) -> Scratch {
    let switches: String = switches.split_whitespace().map(|switch| format!("STAND_IN_{switch} ")).collect();
    scratch.under(&format!("env -u CUDA_PATH -u LD_LIBRARY_PATH {switches} '{STAND_IN}' --driver-only"))
}

/// `switches` are the stand-in's variables, without their prefix.
pub fn server(scratch: &Scratch, switches: &str) -> Scratch {
    let environment = scratch.path("venv");
    if !environment.exists() {
        std::fs::create_dir_all(environment.join("lib/python3.11")).unwrap();
        symlink(site_packages(), environment.join("lib/python3.11/site-packages")).unwrap();
    }
    let path = format!("PATH={}/bin:{}", environment.display(), std::env::var("PATH").unwrap());
    driver_only(scratch, switches).under(&shell_words::join(["env", &path]))
}

/// The bytes that a worker held, after each allocation and release.
fn memory_held(scratch: &Scratch, trace: &str) -> Vec<f64> {
    let trace = scratch.read(trace);
    trace.lines().filter_map(|line| line.strip_prefix("memory ")?.parse().ok()).collect()
}

fn peak(scratch: &Scratch, trace: &str) -> f64 {
    memory_held(scratch, trace).into_iter().fold(0.0, f64::max)
}

/// The most fits that had begun and not ended. Peak memory cannot say: it depends on how threads take turns.
fn most_fits_at_once(scratch: &Scratch, run: &str) -> usize {
    let mut going = 0;
    let mut most = 0;
    for line in scratch.events(run).lines() {
        if line.starts_with(r#"{"begin""#) {
            going += 1;
            most = most.max(going);
        } else if line.contains(" on town, window ") {
            going -= 1;
        }
    }
    most
}

fn losses(scratch: &Scratch, run: &str) -> Vec<(u64, f64)> {
    let events = scratch.events(run);
    let events = events.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let mut losses: Vec<_> =
        events.filter_map(|event| Some((event["loss"][0].as_u64()?, event["loss"][1].as_f64()?))).collect();
    losses.sort_by_key(|(cell, _)| *cell);
    losses
}

#[track_caller]
fn assert_scores_agree(scratch: &Scratch, run: &str, reference: &str) {
    let [ours, theirs] = [run, reference].map(|run| scratch.json(&format!("scores {run}")));
    let (ours, theirs) = (ours.as_array().unwrap(), theirs.as_array().unwrap());
    assert!(!ours.is_empty() && ours.len() == theirs.len());
    for (ours, theirs) in ours.iter().zip(theirs) {
        let (got, expected) = (number(&ours["value"]), number(&theirs["value"]));
        assert!((got - expected).abs() <= 1e-3 * expected.abs().max(1.0), "{ours} against {theirs}");
    }
}

#[track_caller]
fn assert_losses_agree(scratch: &Scratch, run: &str, reference: &str) {
    let (ours, theirs) = (losses(scratch, run), losses(scratch, reference));
    assert!(!ours.is_empty() && ours.len() == theirs.len());
    assert!(
        ours.iter().zip(&theirs).all(|(a, b)| (a.1 / b.1 - 1.0).abs() < 1e-4),
        "{ours:?} against {theirs:?}"
    );
}

/// The run stops with one short message, and has stored nothing of any fit.
#[track_caller]
fn assert_stops_cleanly(server: &Scratch, run: &str, options: &str, expected: &str) {
    let message = server.failure(&format!("run {FIT} {options} --name {run} --wait"));
    assert!(message.contains("is failed") && message.contains(expected) && message.len() < 400, "{message}");
    for part in ["cells", "checkpoints", "claims"] {
        assert_eq!(
            files_under(&server.path(format!("home/runs/{run}/{part}"))).len(),
            1,
            "{part} is not empty"
        );
    }
    let log = server.json(&format!("logs {run}"));
    assert_eq!(log.as_array().unwrap().iter().filter(|line| line["is_error"] == true).count(), 1, "{log}");
}

#[test]
#[ignore = "needs the stand-in GPU"]
fn one_cell_at_a_time_and_four_give_the_same_bits_and_agree_with_the_cpu() {
    let scratch = Scratch::with_town_of(150);
    let arms = format!("--arm count {FIT} --seeds 4");
    scratch.text(&format!("run {arms} --device cpu --name cpu --wait"));
    let run = server(&scratch, "TRACE=one.trace").json(&format!("run {arms} --workers 1 --name one --wait"));
    assert_eq!(run["device"], "cuda");
    assert_scores_agree(&scratch, "one", "cpu");
    assert_losses_agree(&scratch, "one", "cpu");

    server(&scratch, "").text(&format!("run {arms} --name four --wait"));
    assert_eq!(scratch.results("one"), scratch.results("four"));
    let alone = peak(&scratch, "one.trace");
    assert_eq!([most_fits_at_once(&scratch, "one"), most_fits_at_once(&scratch, "four")], [1, 4]);
    let emptied = memory_held(&scratch, "one.trace").into_iter().filter(|&bytes| bytes == 0.0);
    assert!(emptied.count() >= 4, "each cell gave back all of its memory");

    // Others hold all but the room for one fit.
    let others = 81000 - (1.5 * alone / MIB) as usize;
    server(&scratch, &format!("USED_MIB={others} TRACE=short.trace"))
        .text(&format!("run {arms} --name short --wait"));
    assert_eq!(scratch.results("short"), scratch.results("one"));
    assert!(!scratch.read("short.trace").contains("out-of-memory"));

    // The same, but they take it only after the fits have been let in.
    server(&scratch, &format!("LATE_MIB={others}")).text(&format!("run {arms} --name late --wait"));
    assert_eq!(scratch.results("late"), scratch.results("one"));
    assert!(scratch.text("logs late").contains("cells at once; going on with"));
}

#[test]
#[ignore = "needs the stand-in GPU"]
fn no_fault_of_the_card_becomes_a_result_and_a_resume_finishes() {
    let scratch = Scratch::with_town_of(150);
    server(&scratch, "TRACE=healthy.trace").text(&format!("run {FIT} --seeds 1 --name healthy --wait"));
    let launches = scratch.read("healthy.trace").matches("launch ").count();
    let leaving = |share: f64| 81000 - (share * peak(&scratch, "healthy.trace") / MIB) as usize;
    for (run, switch, expected) in [
        ("crowded", format!("USED_MIB={}", leaving(0.5)), "MB free, and a fit needs about"),
        // Which buffer goes missing decides what else fails, so more than one shortage is tried.
        ("short", format!("LATE_MIB={}", leaving(0.9)), "ran out of memory"),
        ("shorter", format!("LATE_MIB={}", leaving(0.5)), "ran out of memory"),
        ("sticky", format!("FAULT_AFTER={}", launches / 2), "failed ("),
        ("launch", format!("FAILED_LAUNCH={}", launches / 2), "failed (CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES)"),
        ("loss", "FAILED_READ=1".to_owned(), "failed ("),
        ("weights", "FAILED_READ=5".to_owned(), "failed ("),
        ("refused", "REFUSING_CARD=0".to_owned(), "is held by another process"),
    ] {
        assert_stops_cleanly(&server(&scratch, &switch), run, "--seeds 1", expected);
    }
    for run in ["crowded", "sticky"] {
        let resumed = server(&scratch, "").json(&format!("resume {run} --wait"));
        assert_eq!(resumed["problems"], serde_json::json!([]));
        assert_eq!(scratch.results(run), scratch.results("healthy"));
    }
}

#[test]
#[ignore = "needs the stand-in GPU"]
fn a_healthy_card_finishes_what_a_faulty_one_began() {
    let scratch = Scratch::with_town_of(150);
    scratch.text(&format!("run {FIT} --seeds 3 --device cpu --name cpu --wait"));
    for (run, switches, workers) in [
        ("refused", "CARDS=2 REFUSING_CARD=0", 8),
        ("faulted", "CARDS=2 FAULTY_CARD=1 FAULT_AFTER=150", 8),
        ("alone", "CARDS=2 FAULTY_CARD=0 FAULT_AFTER=150", 1),
    ] {
        let options = format!("{FIT} --seeds 3 --workers {workers} --name {run} --wait");
        let ended = server(&scratch, switches).json(&format!("run {options}"));
        assert_eq!(ended["problems"].as_array().unwrap().len(), 1, "{ended}");
        assert_scores_agree(&scratch, run, "cpu");
    }
}

#[test]
#[ignore = "needs the stand-in GPU"]
fn a_fit_restored_from_its_checkpoint_gives_the_same_bits() {
    let scratch = server(&Scratch::with_town_of(60), "");
    let arms = "--arm gat-gru:epochs=13 --seeds 1 --windows 1";
    scratch.text(&format!("run {arms} --name broken"));
    assert!(eventually(|| scratch.events("broken").contains("begin")));
    assert_eq!(scratch.signal_workers("broken", Signal::TERM), 1);
    assert!(eventually(|| !scratch.has_workers("broken")));
    assert_eq!(losses(&scratch, "broken").len(), 10);

    scratch.text("resume broken --wait");
    scratch.text(&format!("run {arms} --name whole --wait"));
    assert_eq!(scratch.results("broken"), scratch.results("whole"));
    assert!(scratch.text("logs broken").contains("from a checkpoint"));
}

#[test]
#[ignore = "needs the stand-in GPU"]
fn a_plain_network_and_mini_batches_are_tuned_as_on_the_cpu_and_their_fits_are_kept() {
    let scratch = Scratch::with_town_of(100);
    let arms = "--arm road-gnn:epochs=2,hidden=8,20 --arm sage-count:epochs=2,hidden=8,history=1y,train=all,batch=64,patience=1";
    let search = format!("tune {arms} --windows 1 --seeds 1");
    scratch.text(&format!("{search} --device cpu --name cpu --wait"));
    for (name, workers) in [("one", 1), ("four", 4)] {
        let run = server(&scratch, "").json(&format!("{search} --workers {workers} --name {name} --wait"));
        assert_eq!(run["device"], "cuda");
    }
    assert_eq!(scratch.results("one"), scratch.results("four"));
    assert_losses_agree(&scratch, "one", "cpu");
    let [on_gpu, on_cpu] = ["one", "cpu"].map(|run| scratch.json(&format!("forecasts {run}")));
    for (ours, theirs) in on_gpu.as_array().unwrap().iter().zip(on_cpu.as_array().unwrap()) {
        assert!((number(&ours["forecast"]) / number(&theirs["forecast"]) - 1.0).abs() < 1e-3, "{ours}");
    }
}

#[test]
#[ignore = "needs the stand-in GPU and ROADRISK_PEER_PYTHON"]
fn a_python_model_has_a_card_to_itself() {
    let scratch = Scratch::with_town_of(60);
    let fit = "card = 'card-' + os.environ['CUDA_VISIBLE_DEVICES']
assert task.device == 'cuda'
os.mkdir(card)
time.sleep(1)
os.rmdir(card)
print(card)";
    scratch.write("mine.py", python_models::model(fit, "return past.counts()"));
    let server = python_models::with_python(&server(&scratch, "CARDS=3"));
    server.text(&format!("run --arm mine.py {FIT} --seeds 6 --device cuda:0,2 --name a --wait"));
    let log = server.text("logs a");
    assert!(log.contains("card-0") && log.contains("card-2") && !log.contains("card-1"), "{log}");
}

#[test]
#[ignore = "needs the stand-in GPU"]
fn a_fit_takes_about_what_is_foreseen_and_under_two_and_a_half_gigabytes_at_the_studys_size() {
    let scratch = Scratch::new();
    scratch.text("simulate town --links 5549 --years 9");
    scratch.text("import town --roads town/roads.geojson --crashes town/crashes.csv");
    let cases = [
        "gat-gru:epochs=3 --twins",
        "gat-gru:epochs=3,layers=2,hidden=64 --windows 1",
        "stzitd:epochs=3 --windows 1",
        "sage:epochs=3,hidden=256 --windows 1",
        "road-gnn:epochs=4 --windows 1",
    ];
    for (case, arm) in cases.into_iter().enumerate() {
        let run = format!("run --arm {arm} --seeds 1 --workers 1 --wait");
        let refusal = server(&scratch, "TOTAL_MIB=10").failure(&run);
        let size: Vec<&str> = refusal.split_once("needs about ").unwrap().1.split(' ').collect();
        let foreseen = size[0].parse::<f64>().unwrap() * if size[1] == "GB" { 1e9 } else { 1e6 };
        assert_eq!(scratch.json("runs").as_array().unwrap().len(), case, "a refusal makes no run");

        server(&scratch, &format!("SKIP_ARITHMETIC=1 TRACE={case}.trace")).text(&run);
        let taken = peak(&scratch, &format!("{case}.trace"));
        assert!((0.8..1.25).contains(&(foreseen / taken)), "{arm}: {foreseen} against {taken}");
    }
    assert!(peak(&scratch, "0.trace") < 2.5e9);
}

#[test]
#[ignore = "needs the stand-in GPU"]
fn a_gpu_is_never_passed_over_in_silence() {
    let scratch = Scratch::with_town_of(60);
    for (switch, cause) in [
        ("INIT_ERROR=803", "driver does not start (CUDA_ERROR_SYSTEM_DRIVER_MISMATCH)"),
        ("DRIVER_VERSION=12000", "is newer than the driver's CUDA 12.0; run `pip install"),
        (
            "CAPABILITY=37",
            "cuda:0 (Stand-in (no card)), of compute capability 3.7, is too old for NVRTC 13.0",
        ),
    ] {
        let server = server(&scratch, switch);
        let remarks = server.remarks(&format!("run {FIT} --seeds 1 --wait"));
        assert!(remarks.contains("using the CPU") && remarks.contains(cause), "{remarks}");
        assert!(eventually(|| !["town-1", "town-2", "town-3"].iter().any(|run| scratch.has_workers(run))));
        server.refuses(&format!("run {FIT} --device cuda"), cause);
        let doctor = server.output("doctor --format csv");
        assert!(
            !doctor.status.success() && String::from_utf8_lossy(&doctor.stdout).contains(cause),
            "{doctor:?}"
        );
    }

    // A run that fell back can be taken to the GPU once that works.
    let resumed = server(&scratch, "").json("resume town-1 --seeds 2 --device cuda --wait");
    assert!(resumed["device"] == "cuda" && scratch.events("town-1").contains("started on cuda:0"));
}

#[test]
#[ignore = "needs the stand-in GPU"]
fn nvrtc_is_found_in_a_toolkit_conda_and_pip() {
    let scratch = Scratch::with_town_of(60);
    let libraries = site_packages().join("nvidia/cu13/lib");
    for (prefix, folder) in [("toolkit", "lib64"), ("conda", "lib"), ("unused", "lib")] {
        std::fs::create_dir(scratch.path(prefix)).unwrap();
        symlink(&libraries, scratch.path(prefix).join(folder)).unwrap();
    }
    std::fs::create_dir_all(scratch.path("user/.conda")).unwrap();
    scratch.write("user/.conda/environments.txt", scratch.path("unused").to_str().unwrap());
    for (variable, value) in [
        ("CUDA_HOME", scratch.path("toolkit")),
        ("CONDA_PREFIX", scratch.path("conda")),
        ("HOME", scratch.path("user")),
        ("PYTHONPATH", site_packages()),
        ("ROADRISK_NVRTC", libraries),
    ] {
        let server = driver_only(&scratch, "SKIP_ARITHMETIC=1")
            .under(&format!("env '{variable}={}'", value.display()));
        let run = server.json("run --arm sage:epochs=1 --seeds 1 --windows 1 --wait");
        assert_eq!(run["device"], "cuda", "{variable}");
    }
}

#[test]
#[ignore = "needs the stand-in GPU"]
fn the_doctor_passes_a_healthy_card_and_fails_a_faulty_one() {
    let output =
        server(&Scratch::new(), "CARDS=2 FAULTY_CARD=1 FAULT_AFTER=100").output("doctor --format json");
    let checks: Value = serde_json::from_slice(&output.stdout).unwrap();
    let check =
        |device: &str| checks.as_array().unwrap().iter().find(|check| check["device"] == device).unwrap();
    assert!(check("cuda:0")["ok"] == true && check("cuda:1")["faulty"] == true, "{checks}");
    assert!(!output.status.success() && output.stderr.len() < 200);
}

#[test]
#[ignore = "needs the stand-in GPU"]
fn the_chosen_cards_are_the_ones_used_and_metered() {
    let server = server(&Scratch::with_town_of(60), "CARDS=3");
    server.refuses(&format!("run {FIT} --device cuda:0,3"), "there is no cuda:3");
    server.text("run --arm gat-gru:epochs=100000 --seeds 2 --windows 1 --device cuda:0,2 --name long");
    let mut terminal = Terminal::open(&server, 160);
    terminal.type_until("", "active  cuda:0 10% 0/85 GB  cuda:2 30% 0/85 GB  cpu");
    assert!(!server.events("long").contains("cuda:1"));
    server.signal_workers("long", Signal::KILL);
}

#[test]
#[ignore = "needs the stand-in GPU and ROADRISK_TEST_DATA"]
fn real_data_in_several_batches_agrees_with_the_cpu() {
    let scratch = Scratch::new();
    let files = ["rockville/roads.shp", "rockville/crashes.csv"].map(data);
    scratch.text(&format!("import rockville --roads {} --crashes {}", files[0], files[1]));
    // The fifth window has ten instances of 5,326 twins, which make two batches.
    let arms = "--arm count --arm gat-gru:epochs=2,heads=1,hidden=16 --twins --windows 5 --seeds 1";
    scratch.text(&format!("run {arms} --device cpu --name cpu --wait"));
    assert_eq!(server(&scratch, "").json(&format!("run {arms} --name gpu --wait"))["device"], "cuda");
    assert_losses_agree(&scratch, "gpu", "cpu");
    assert_scores_agree(&scratch, "gpu", "cpu");
}
