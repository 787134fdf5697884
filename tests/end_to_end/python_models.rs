//! A user's own model in Python, as an arm.

use rustix::process::Signal;
use serde_json::Value;

use crate::harness::{Scratch, eventually, number};

const BRIEF: &str = "--preset thorough --windows 3 --seeds 1 --device cpu";
const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples");
const COUNT: &str = r#"
import roadrisk

class Mine(roadrisk.Model):
    def fit(self, task):
        self.days = int(task.options["days"])
        task.report(epoch=1, loss=0.5)

    def forecast(self, past):
        return past.counts(days=self.days) * 14 / self.days
"#;

pub fn with_python(scratch: &Scratch) -> Scratch {
    let python = std::env::var("ROADRISK_PEER_PYTHON").expect("a Python with tests/peers/requirements.txt");
    scratch.under(&shell_words::join(["env", &format!("ROADRISK_PYTHON={python}")]))
}

/// `fit` and `forecast` are the methods' bodies.
pub fn model(fit: &str, forecast: &str) -> String {
    let indented = |body: &str| body.lines().map(|line| format!("        {line}\n")).collect::<String>();
    format!(
        "import os, sys, time, datetime, hashlib, subprocess\nimport numpy as np\nimport roadrisk\nclass Mine(roadrisk.Model):\n    def fit(self, task):\n{}    def forecast(self, past):\n{}",
        indented(fit),
        indented(forecast)
    )
}

fn scores(scratch: &Scratch, run: &str, arm: &str) -> Vec<(Value, f64)> {
    let all = scratch.json(&format!("scores {run}"));
    let own = all.as_array().unwrap().iter().filter(|row| row["arm"] == arm);
    own.map(|row| (row["metric"].clone(), number(&row["value"]))).collect()
}

#[test]
#[ignore = "needs ROADRISK_PEER_PYTHON"]
fn a_count_in_python_scores_as_the_count_and_is_kept_tuned_and_ranked() {
    let scratch = with_python(&Scratch::with_town());
    scratch.write("mine.py", COUNT);
    let arms = "--arm count:lookback=365d --arm mine.py:days=365,730,name=mine --arm mine.py:days=365+eb";
    let run = scratch.json(&format!("run {BRIEF} {arms} --name a --wait"));
    assert!(
        run["packages"].as_array().unwrap().iter().any(|one| one.as_str().unwrap().starts_with("numpy "))
    );
    let [ours, theirs] = ["mine:days=365", "count:lookback=365d"].map(|arm| scores(&scratch, "a", arm));
    assert!(ours.len() > 50 && ours.len() == theirs.len());
    for (ours, theirs) in ours.iter().zip(&theirs) {
        assert!(ours.0 == theirs.0 && (ours.1 - theirs.1).abs() < 1e-12, "{ours:?} against {theirs:?}");
    }
    assert!(scratch.text("curves a --format csv").contains("town,mine:days=730,42,0,1,train-loss,0.5\n"));

    let search =
        scratch.json(&format!("tune {BRIEF} --arm mine.py:days=20,1000,name=best --name search --wait"));
    assert_eq!([&search["arms"][0], &search["trials"][0]["arm"]], ["best", "mine.py:days=1000"]);

    // What was kept needs neither the file nor Python, and more seeds need only the run's copy.
    std::fs::remove_file(scratch.path("mine.py")).unwrap();
    scratch.text("resume a --seeds 2 --wait");
    let without = scratch.under("env ROADRISK_PYTHON=/absent");
    let top = |arm: &str| {
        without.json(&format!("rank town --run a --arm {arm} --limit 1"))["sites"][0]["expected"].clone()
    };
    assert!((number(&top("mine:days=365")) / number(&top("count:lookback=365d")) - 1.0).abs() < 1e-9);
    assert_eq!(
        without.json("forecasts a --arm mine.py:days=365+eb --window next").as_array().unwrap().len(),
        600
    );
    scratch.refuses("run --arm mine.py", "there is no file mine.py");
}

#[test]
#[ignore = "needs ROADRISK_PEER_PYTHON"]
fn nothing_that_the_process_gets_for_a_window_depends_on_later_crashes() {
    let scratch = with_python(&Scratch::with_town());
    let everything = "parts = [past.counts(), past.counts(days=9), past.edges('near'), past.sequence(), past.link_features(), past.baseline()]
tables = [past.crashes(), past.links(), past.features()]
text = repr([part.tolist() for part in parts] + [table.to_pydict() for table in tables] + [past.covered_days(), self.learned])
assert max(past.crashes()['day'].to_pylist()) < past.cutoff
try:
    roadrisk.Past(past.cutoff + datetime.timedelta(1), past.first_day, past.segments, past._channel).counts()
except ValueError:
    print('got', past.cutoff, hashlib.sha256(text.encode()).hexdigest())
return past.counts() / 100";
    let fit = "assert task.train[-1].last < task.past.cutoff == task.validation[0].start
self.learned = [(p.counts().tolist(), p.past.counts().tolist()) for p in task.train + task.preset_train + task.validation]";
    scratch.write("spy.py", model(fit, everything));
    let received = |run: &str| {
        scratch.text(&format!("run {BRIEF} --arm spy.py --name {run} --wait"));
        let log = scratch.text(&format!("logs {run}"));
        log.lines().filter_map(|line| Some(line.split_once("got ")?.1.trim().to_owned())).collect::<Vec<_>>()
    };
    let before = received("before");
    assert_eq!(before.len(), 5, "the period before the test, three windows and the next");

    let cutoff = &before[2][..10];
    let crashes = scratch.read("town/crashes.csv");
    let first_place = crashes.lines().nth(1).unwrap().splitn(3, ',').nth(2).unwrap();
    let moved =
        crashes.lines().enumerate().map(|(row, line)| match line.splitn(3, ',').collect::<Vec<_>>()[..] {
            [id, day, _] if row > 0 && day >= cutoff => format!("{id},{day},{first_place}\n"),
            _ => format!("{line}\n"),
        });
    scratch.write("moved.csv", moved.collect::<String>());
    scratch.text("import town --roads town/roads.geojson --crashes moved.csv");
    let after = received("after");
    assert!(before[..3] == after[..3] && before[4] != after[4], "{before:?} {after:?}");
}

#[test]
#[ignore = "needs ROADRISK_PEER_PYTHON"]
fn each_failure_is_named_and_fails_only_its_cell() {
    let scratch = with_python(&Scratch::with_town());
    let ones = "return np.ones(past.segments)";
    let cases = [
        (model("1 / 0", ones), "ZeroDivisionError: division by zero (0.py, line 6)"),
        (model("pass", "return np.ones((past.segments, 1))"), "has the shape [300, 1]; it must be [300]"),
        (model("pass", "return -np.ones(past.segments)"), "300 of its forecasts are negative"),
        (model("pass", "return [None] * past.segments"), "300 of its forecasts are missing"),
        (model("pass", "pass"), "forecast() returned nothing"),
        (model("import absent_package", ones), "No module named 'absent_package' (5.py, line 6); install it"),
        (model("time.sleep(999)", ones), "it seems to hang"),
        (model("os._exit(3)", ones), "its process ended early (exit status: 3)"),
        (model("task.options['depth']", ones), "FILE.py:depth=VALUE"),
        (model("task.past.edges('nearby')", ones), "did you mean `near`?"),
        (model("task.report(2, 1); task.report(1, 1)", ones), "epochs must rise"),
        ("import roadrisk\n".to_owned(), "must define one subclass of roadrisk.Model, and has none"),
        ("def (".to_owned(), "SyntaxError"),
    ];
    let mut arms = String::new();
    for (number, (text, _)) in cases.iter().enumerate() {
        scratch.write(&format!("{number}.py"), text);
        arms += &format!(" --arm {number}.py{}", if text.contains("sleep(") { ":timeout=5" } else { "" });
    }
    scratch.write(
        "talker.py",
        model("print('hello', end=''); os.write(1, b'there\\n'); sys.stdin.read()", "return past.counts()"),
    );
    assert!(
        scratch
            .failure(&format!("run {BRIEF} {arms} --arm talker.py --name a --wait"))
            .contains("1 of 14 cells done")
    );
    let log = scratch.text("logs a");
    for (number, (_, expected)) in cases.iter().enumerate() {
        assert!(
            log.lines().any(|line| line.contains(&format!(" {number}.py")) && line.contains(expected)),
            "{expected}: {log}"
        );
    }
    for shown in ["File \"0.py\", line 6, in fit", "1 / 0", "6.py\", line 6 in fit", "hellothere"] {
        assert!(log.contains(shown), "{shown}: {log}");
    }
    let absent = scratch.under("env ROADRISK_PYTHON=/absent");
    assert!(absent.failure(&format!("run {BRIEF} --arm talker.py --wait")).contains("set ROADRISK_PYTHON"));
}

#[test]
#[ignore = "needs ROADRISK_PEER_PYTHON"]
fn a_cancelled_fit_resumes_from_what_it_saved_and_no_child_outlives_a_worker() {
    let scratch = with_python(&Scratch::with_town());
    let fit = "done = int(task.saved or 0)
task.report(done + 1, 1.0, task.past.counts())
task.save(str(done + 1).encode())
if not os.path.exists('go'):
    child = subprocess.Popen(['sleep', '999'])
    print(os.getpid(), child.pid, file=open('pids', 'w'), flush=True)
    child.wait()";
    scratch.write("slow.py", model(fit, "return past.counts()"));
    let stop_with = |start: &str, stop: &dyn Fn()| {
        scratch.write("pids", "");
        scratch.text(start);
        assert!(eventually(|| scratch.read("pids").ends_with('\n')));
        stop();
        let is_running =
            |pid: &str| std::fs::read(format!("/proc/{pid}/cmdline")).is_ok_and(|line| !line.is_empty());
        assert!(eventually(|| !scratch.read("pids").split_whitespace().any(is_running)));
        assert!(eventually(|| scratch.json("runs a")["state"] != "running"));
    };
    stop_with(&format!("run {BRIEF} --arm slow.py --name a"), &|| drop(scratch.text("cancel a")));
    stop_with("resume a", &|| assert_eq!(scratch.signal_workers("a", Signal::KILL), 1));
    scratch.write("go", "");
    scratch.text("resume a --wait");
    assert_eq!(scratch.text("curves a --format csv").matches("validation-acchr@20").count(), 2);
}

#[test]
#[ignore = "needs ROADRISK_PEER_PYTHON"]
fn the_examples_learn_and_a_notebook_reads_their_run() {
    let scratch = with_python(&Scratch::with_town());
    let arms = format!(
        "--arm {EXAMPLES}/boosted_trees.py:epochs=20,name=trees --arm {EXAMPLES}/graph_network.py:epochs=30,name=sage"
    );
    scratch
        .text(&format!("run --preset thorough --windows 26 --seeds 1 --device cpu {arms} --name a --wait"));
    for example in ["boosted_trees.py", "graph_network.py"] {
        assert!(std::fs::read_to_string(format!("{EXAMPLES}/{example}")).unwrap().lines().count() < 40);
    }
    let script = "import roadrisk
scores = roadrisk.scores('a').query('metric == \"acchr@20\"').groupby('arm').value.mean()
assert len(scores) == 2 and scores.min() > 0.45, scores
assert roadrisk.curves('a').groupby('arm').series.nunique().tolist() == [3, 3]
assert len(roadrisk.forecasts('a', 'trees')) == 26 * 300";
    let mut python = std::process::Command::new(std::env::var("ROADRISK_PEER_PYTHON").unwrap());
    python
        .args(["-c", script])
        .envs(scratch.environment())
        .env("PYTHONPATH", concat!(env!("CARGO_MANIFEST_DIR"), "/python"));
    let output =
        python.env("PATH", std::path::Path::new(crate::harness::PROGRAM).parent().unwrap()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
