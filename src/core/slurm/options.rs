//! The options for `sbatch`, understood well enough to merge them and to see what they ask for.

/// The variables that `sbatch` reads, and the options that they stand for.
pub(super) const VARIABLES: [(&str, &str); 15] = [
    ("SBATCH_ACCOUNT", "account"),
    ("SBATCH_CLUSTERS", "clusters"),
    ("SBATCH_CONSTRAINT", "constraint"),
    ("SBATCH_CPUS_PER_GPU", "cpus-per-gpu"),
    ("SBATCH_GPUS", "gpus"),
    ("SBATCH_GPUS_PER_NODE", "gpus-per-node"),
    ("SBATCH_GPUS_PER_TASK", "gpus-per-task"),
    ("SBATCH_GRES", "gres"),
    ("SBATCH_MEM_PER_CPU", "mem-per-cpu"),
    ("SBATCH_MEM_PER_GPU", "mem-per-gpu"),
    ("SBATCH_MEM_PER_NODE", "mem"),
    ("SBATCH_PARTITION", "partition"),
    ("SBATCH_QOS", "qos"),
    ("SBATCH_TIMELIMIT", "time"),
    ("SBATCH_TRES_PER_TASK", "tres-per-task"),
];

const SHORT_NAMES: [(char, &str); 8] = [
    ('A', "account"),
    ('C', "constraint"),
    ('G', "gpus"),
    ('M', "clusters"),
    ('c', "cpus-per-task"),
    ('p', "partition"),
    ('q', "qos"),
    ('t', "time"),
];

/// Options whose value is a list of resources, of which a GPU may be one.
const RESOURCE_LISTS: [&str; 2] = ["gres", "tres-per-task"];

/// What an option settles. Options on one topic replace each other, however they are spelt.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Topic {
    Gpus,
    Cpus,
    Memory,
    Other(String),
}

/// One option, or one item of a list of resources.
#[derive(Clone, Debug, PartialEq)]
struct Setting {
    /// Without its dashes. It is one letter only if the long name is not known.
    name: String,
    value: Option<String>,
}

/// Options for `sbatch`, parsed so that one can overrule another.
#[derive(Clone, Debug, Default)]
pub struct SbatchOptions(Vec<Setting>);

/// In whatever order.
impl PartialEq for SbatchOptions {
    fn eq(&self, other: &Self) -> bool {
        self.0.iter().all(|one| other.0.contains(one)) && other.0.iter().all(|one| self.0.contains(one))
    }
}

impl Setting {
    fn is_resource(&self) -> bool {
        RESOURCE_LISTS.contains(&self.name.as_str())
    }

    /// `gpu` for `gpu:a100:2`, `gres:gpu:2` and `gres/gpu=2`.
    fn resource(&self) -> &str {
        let item = self.value.as_deref().unwrap_or_default();
        item.split([':', '=', '/']).find(|part| *part != "gres").unwrap_or_default()
    }

    fn topic(&self) -> Topic {
        if self.is_resource() {
            return match self.resource() {
                "gpu" | "shard" | "mps" | "none" => Topic::Gpus,
                "cpu" => Topic::Cpus,
                other => Topic::Other(format!("{}={other}", self.name)),
            };
        }
        // `sbatch` takes any unambiguous start of a name, so only the start is looked at.
        match self.name.as_str() {
            "mem" => Topic::Memory,
            name if name.starts_with("mem-p") => Topic::Memory,
            name if name.starts_with("cpus-per") => Topic::Cpus,
            name if name.starts_with("gpus") => Topic::Gpus,
            name => Topic::Other(name.to_owned()),
        }
    }

    fn gpus(&self) -> usize {
        if self.topic() != Topic::Gpus || self.resource() == "none" {
            return 0;
        }
        let count =
            |item: &str| item.rsplit([':', '=']).next().and_then(|last| last.parse().ok()).unwrap_or(1);
        let count: usize = self.value.as_deref().unwrap_or_default().split(',').map(count).sum();
        match self.resource() {
            // These count parts of one card.
            "shard" | "mps" => count.min(1),
            _ => count,
        }
    }
}

impl SbatchOptions {
    /// `words` are as on `sbatch`'s command line, where a value may be a word of its own.
    pub fn parse(words: &[String]) -> anyhow::Result<Self> {
        let mut settings: Vec<Setting> = Vec::new();
        for word in words {
            if let Some(long) = word.strip_prefix("--") {
                settings.push(long_option(long));
            } else if let Some(setting) = word.strip_prefix('-').and_then(short_option) {
                settings.push(setting);
            } else if let Some(Setting { value: value @ None, .. }) = settings.last_mut() {
                *value = Some(word.clone());
            } else {
                anyhow::bail!("`{word}` is not an option of sbatch; write it as --name=value");
            }
        }
        Ok(Self::of(settings))
    }

    /// What this shell's variables ask for. A later resume may be made from another shell.
    pub fn from_environment() -> Self {
        let set = VARIABLES.iter().filter_map(|(variable, name)| {
            let value = std::env::var(variable).ok().filter(|value| !value.is_empty())?;
            Some(Setting { name: (*name).to_owned(), value: Some(value) })
        });
        Self::of(set.collect())
    }

    fn of(options: Vec<Setting>) -> Self {
        let mut settings: Vec<Setting> = Vec::new();
        for option in options {
            if !option.is_resource() {
                settings.push(option);
                continue;
            }
            let item = |item: &str| Setting { name: option.name.clone(), value: Some(item.to_owned()) };
            let items: Vec<Setting> =
                option.value.as_deref().unwrap_or_default().split(',').map(item).collect();
            settings
                .retain(|old| !items.iter().any(|new| new.name == old.name && new.topic() == old.topic()));
            settings.extend(items);
        }
        Self(settings)
    }

    /// These, and those of `older` that are on other topics.
    pub fn over(self, older: Self) -> Self {
        let mut settings = older.0;
        settings.retain(|old| !self.settles(&old.topic()));
        settings.extend(self.0);
        Self(settings)
    }

    /// With one more option, as `--name=value`.
    pub fn with(&self, name: &str, value: impl ToString) -> Self {
        Self::of(vec![Setting { name: name.to_owned(), value: Some(value.to_string()) }]).over(self.clone())
    }

    pub fn settles(&self, topic: &Topic) -> bool {
        self.0.iter().any(|setting| setting.topic() == *topic)
    }

    /// The GPUs for each task.
    pub fn gpus(&self) -> usize {
        let asked_by = |name: &str| self.0.iter().filter(|one| one.name == name).map(Setting::gpus).sum();
        self.0.iter().map(|setting| asked_by(&setting.name)).max().unwrap_or(0)
    }

    /// Each list of resources is one word, since `sbatch` keeps only the last that it is given.
    pub fn words(&self) -> Vec<String> {
        let mut words = Vec::new();
        for Setting { name, value } in self.0.iter().filter(|setting| !setting.is_resource()) {
            let is_short = name.chars().count() == 1;
            words.push(match (is_short, value) {
                (true, value) => format!("-{name}{}", value.as_deref().unwrap_or_default()),
                (false, Some(value)) => format!("--{name}={value}"),
                (false, None) => format!("--{name}"),
            });
        }
        for list in RESOURCE_LISTS {
            let named = self.0.iter().filter(|setting| setting.name == list);
            let mut items: Vec<&str> = named.filter_map(|setting| setting.value.as_deref()).collect();
            if items.len() > 1 {
                items.retain(|item| *item != "none");
            }
            if !items.is_empty() {
                words.push(format!("--{list}={}", items.join(",")));
            }
        }
        words
    }
}

fn long_option(text: &str) -> Setting {
    let (name, value) = match text.split_once('=') {
        Some((name, value)) => (name, Some(value.to_owned())),
        None => (text, None),
    };
    let name = if name.starts_with("tres-p") { "tres-per-task" } else { name };
    Setting { name: name.to_owned(), value }
}

fn short_option(text: &str) -> Option<Setting> {
    let mut letters = text.chars();
    let letter = letters.next()?;
    let name = match SHORT_NAMES.iter().find(|(short, _)| *short == letter) {
        Some((_, long)) => (*long).to_owned(),
        None => letter.to_string(),
    };
    let value = letters.as_str().trim();
    Some(Setting { name, value: (!value.is_empty()).then(|| value.to_owned()) })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn options(text: &str) -> SbatchOptions {
        SbatchOptions::parse(&shell_words::split(text).unwrap()).unwrap()
    }

    #[test]
    fn every_spelling_of_a_gpu_is_counted() {
        for (text, gpus) in [
            ("-G1", 1),
            ("-G 2", 2),
            ("--gpus a100:2", 2),
            ("--gpus=a100:2,v100:1", 3),
            ("--gpus-per-node=4", 4),
            ("--gpus-per-t=1", 1),
            ("--gpus=2 --gpus-per-node=2", 2),
            ("--gres=gpu", 1),
            ("--gres gpu:a100", 1),
            ("--gres=gres:gpu:2", 2),
            ("--gres=tmp:10G,gpu:1", 1),
            ("--gres=gpu:1 --gres=tmp:10G", 1),
            ("--gres=gpu:1 --gres=gpu:2", 2),
            ("--gres=shard:8", 1),
            ("--tres-per-task=cpu=4,gres/gpu=1", 1),
            ("--tres-per=gres/gpu:a100=2", 2),
            ("--gres=gpu:0", 0),
            ("--gres=none", 0),
            ("--gres=tmp:10G --partition=gpu --gpu-bind=closest --mem-per-gpu=8G", 0),
        ] {
            assert_eq!(options(text).gpus(), gpus, "{text}");
        }
    }

    #[test]
    fn new_options_replace_only_those_on_their_topic() {
        let merged = |new: &str, old: &str| options(new).over(options(old)).words().join(" ");
        assert_eq!(merged("--time=4:00:00", "-p gpu -t1 -G1"), "--partition=gpu --gpus=1 --time=4:00:00");
        assert_eq!(merged("--gres=gpu:2", "--gres=tmp:10G,gpu:1"), "--gres=tmp:10G,gpu:2");
        assert_eq!(merged("--gres=gpu:2", "-G1 --exclusive -x node1"), "--exclusive -xnode1 --gres=gpu:2");
        assert_eq!(
            merged("--mem-per-cpu=1G", "--mem=8G --mem-bind=local"),
            "--mem-bind=local --mem-per-cpu=1G"
        );
        assert_eq!(merged("--gres=none", "--gres=tmp:10G,gpu:1"), "--gres=tmp:10G");
    }

    #[test]
    fn a_stray_word_is_refused() {
        assert!(SbatchOptions::parse(&["--mem=8G".into(), "job.sh".into()]).is_err());
    }
}
