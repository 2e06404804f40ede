//! Takes out of all that is made to be sent what only its sender should know: folders, user names, the domains of
//! hosts, UUIDs, serial numbers and keys. Every reply, posted table, page and chart passes through here.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{LazyLock, RwLock};

use aho_corasick::{AhoCorasick, MatchKind};
use foldhash::{HashMap, HashSet};
use regex::{Captures, Regex};

use super::Table;
use crate::record::{Fact, ListingRow, ReadDocument, Run};
use crate::report::{Pool, ReportRow};

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// What looks like a path and is public: the address of a post, and a place inside a JSON file.
static PUBLIC: LazyLock<Regex> = LazyLock::new(|| regex(r"(?-u:\b)https?://[^ ]+|line [0-9]+ /[^ ]*:[0-9]+"));

/// A name and a password in front of an address's host.
static LOGIN: LazyLock<Regex> = LazyLock::new(|| regex(r"^(https?://)[^/ ]*@"));

/// A path with a folder. One that does not start at a root has to end in an extension, or `GB/s` would be one.
static PATH: LazyLock<Regex> = LazyLock::new(|| {
    let part = r#"[^\s/\\"'`=:;,()\[\]<>|]+"#;
    let windows = format!(r#"(?:[A-Za-z]:[\\/]|\\\\)(?:[^/\\"'`=:<>|]{{1,80}}\\|{part}/)*(?:{part})?"#);
    let rooted = format!(r"(?:~[a-z0-9_]*|\.\.?|\$HOME|file:/)?/+(?:{part}/+)+(?:{part})?|~[a-z0-9_]*/{part}");
    let relative = format!(r"(?:{part}[/\\])+{part}\.[A-Za-z][A-Za-z0-9]{{0,10}}(?-u:\b)");
    regex(&format!(r#"(?<before>^|[\s"'`=:;,(\[<>|])(?<path>{windows}|{rooted}|{relative})"#))
});

static HOST: LazyLock<Regex> = LazyLock::new(|| regex(r"(?-u:[A-Za-z0-9][\w-]*(?:\.[\w-]+)+)(?<cut>\.?…)?"));

/// A name that ends in one of these is a host's, if it has three parts or more. The first few end no public name, so
/// there two parts are enough.
const PRIVATE_ENDINGS: &str = "cluster corp internal intranet lan local localdomain";
const PUBLIC_ENDINGS: &str = "ai at au be br ca ch cloud cn com cz de dev dk edu es eu example fi fr gov in io it jp kr \
    mil net nl no org pl ru se sg tw uk us";

/// Each pattern, and what takes its place.
static SECRETS: LazyLock<[(Regex, &str); 13]> = LazyLock::new(|| {
    let (user, host) = (r"[A-Za-z_][\w.-]*", r"[A-Za-z][\w.-]*");
    [
        (format!(r"(?-u:\[{user}@{host})(?: [^\]]*)?\] ?([$#])"), "$1"),
        (format!(r"(?-u:{user}@{host})(?::[~/][^$#%>]*|:[^\s$#]*| +(?:MINGW64 +)?[^\s$#%]+)? ?([$#%>])( |$)"), "$1$2"),
        // The prompts of macOS's bash and of oh-my-zsh.
        (format!(r"(?-u:{host}):[^\s$][^$:]{{0,60}} (?-u:{user})\$( |$)"), "$$$1"),
        (r"➜ +\S+(?: git:\([^)]*\)(?: ✗)?)?".to_owned(), "➜"),
        (r"(?i-u)\b(serial(?:[ _]?number)? )\w*\d{6}[\w, /-]*".to_owned(), "$1…"),
        (format!(r"(?-u:\b((?:ssh|scp|rsync) [ -~]*?){user}@)"), "$1"),
        (format!(r"(?-u:({user})@[A-Za-z][\w-]*(?:\.[\w-]+)*\.[A-Za-z]{{2,}}\b)"), "$1"),
        (r"(?i-u)\b((?:user(?:name|id)?|logname)\s*[:=]\s*)[!-+.-:<-~-]+".to_owned(), "$1…"),
        // A count of tokens is no secret, so `token` counts only at the end of a variable's or an option's name.
        (r#"(?i-u)((?:_token|--(?:hf-)?token|secret(?:_access)?(?:_key)?|passw(?:or)?d|api[_-]?key)"?\s*[:=]\s*"?|--(?:hf-token|token|api-key|password) +|\bbearer +)[!#-~]*[A-Za-z][!#-~]*"#.to_owned(), "$1…"),
        (r"(?-u:\b(?:hf|gh[pousr]|github_pat|sk)[_-][\w-]{20,})".to_owned(), "…"),
        (r"(?i-u)\b[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f-]{4,}".to_owned(), "…"),
        (r"(?i-u)\b(GPU-)[0-9a-f]{8}[0-9a-f-]*".to_owned(), "$1…"),
        (
            r#"(?i-u)(\b(?:\w*serial(?:[ _]?(?:number|no\.?))?|s/n|sn|\w*[gul]uid|unique[ _]id|pdi)"?\s*[:=]\s*"?)[\w-]*\d[\w-]*"#.to_owned(),
            "$1…",
        ),
    ]
    .map(|(pattern, replacement)| (regex(&pattern), replacement))
});

/// The default knows no names, and so goes only by the shape of what it finds.
#[derive(Default)]
pub(crate) struct Mask {
    is_off: bool,
    /// The names of the files that have a folder, and what each is shown as.
    files: Option<(AhoCorasick, Vec<String>)>,
    /// By the whole name in lower case.
    hosts: HashMap<String, String>,
    domains: BTreeSet<String>,
    /// A page holds the same few texts many thousand times.
    known: RwLock<HashMap<String, String>>,
}

/// Where a path's last part starts, its last two, and so on.
fn endings(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices(['/', '\\']).map(|(at, _)| &path[at + 1..]).chain([path])
}

fn is_path(text: &str) -> bool {
    text.contains(['/', '\\']) && Path::new(text).extension().is_some() && PATH.is_match(text)
}

/// Masks what lies between the matches with `between`, and each match with `matched`.
fn piecewise<T>(
    text: &str,
    matches: impl Iterator<Item = (std::ops::Range<usize>, T)>,
    matched: impl Fn(T) -> String,
    between: impl Fn(&str) -> String,
) -> String {
    let (mut masked, mut read_to) = (String::new(), 0);
    for (place, found) in matches {
        masked.extend([between(&text[read_to..place.start]), matched(found)]);
        read_to = place.end;
    }
    masked + &between(&text[read_to..])
}

/// The file's own name. A last part without an extension may be a folder or a user, unless it is started from `./`.
fn without_folders(found: &Captures<'_>) -> String {
    let last = endings(&found["path"]).next().unwrap_or_default();
    let is_home = endings(&found["path"]).nth(1).is_some_and(|two| two.starts_with("home") || two.starts_with("Users"));
    let is_file = (last.trim_end_matches('.').contains('.') && !is_home) || found["path"].starts_with('.');
    // A prompt ends in its folder.
    let prompt = if last.ends_with(['$', '#']) && !is_file { &last[last.len() - 1..] } else { "" };
    format!("{}{}{prompt}", &found["before"], if is_file { last } else { "…" })
}

pub(crate) fn without_login(address: &str) -> Cow<'_, str> {
    LOGIN.replace(address, "$1")
}

impl Mask {
    /// For a user who has asked for everything.
    pub fn off() -> Self {
        Self { is_off: true, ..Self::default() }
    }

    /// Each of the `files` keeps only as many folders as tell it from the others. `hosts` are the names of nodes.
    fn new<'n>(files: impl IntoIterator<Item = &'n str>, hosts: impl IntoIterator<Item = &'n str>) -> Self {
        let files: BTreeSet<&str> = files.into_iter().filter(|file| !file.starts_with("http")).collect();
        let mut uses: HashMap<&str, usize> = HashMap::default();
        files.iter().flat_map(|file| endings(file)).for_each(|ending| *uses.entry(ending).or_default() += 1);
        let shown = |file: &'n str| endings(file).find(|ending| uses[ending] == 1).unwrap_or(file);
        // A name that has been shortened already stays as it is.
        let names = files.iter().flat_map(|file| [(*file, shown(file)), (shown(file), shown(file))]);
        let (whole, short): (Vec<&str>, Vec<String>) =
            names.filter(|(name, _)| name.contains(['/', '\\'])).map(|(name, shown)| (name, shown.to_owned())).unzip();
        let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&whole).ok();
        let mut mask =
            Self { files: finder.filter(|_| !short.is_empty()).map(|finder| (finder, short)), ..Self::default() };

        let hosts: BTreeSet<&str> = hosts.into_iter().flat_map(|node| node.split(['+', ':'])).collect();
        let mut taken: HashSet<String> =
            hosts.iter().filter(|host| !host.contains('.')).map(|host| host.to_string()).collect();
        for host in hosts {
            // An IP address has no domain.
            let Some((name, domain)) = host.split_once('.').filter(|(_, domain)| domain.contains(char::is_alphabetic))
            else {
                continue;
            };
            let mut names = [name.to_owned()].into_iter().chain((2..).map(|number| format!("{name}#{number}")));
            mask.hosts.extend(names.find(|name| taken.insert(name.clone())).map(|name| (host.to_lowercase(), name)));
            mask.domains.insert(domain.to_lowercase());
        }
        mask
    }

    pub fn of_documents<'d>(documents: impl IntoIterator<Item = &'d ReadDocument> + Clone) -> Self {
        let hosts = |document: &'d ReadDocument| {
            let of_signs = document.signs.iter().filter_map(|sign| match &sign.fact {
                Fact::Host(name) | Fact::HostHeading(name) | Fact::Hosts(name) => Some(&**name),
                _ => sign.node.as_deref(),
            });
            document.parsed.runs.iter().filter_map(Run::host).chain(of_signs)
        };
        Self::new(documents.clone().into_iter().map(|own| &*own.name), documents.into_iter().flat_map(hosts))
    }

    /// For what is made of these rows and listings.
    pub fn of_rows<'r>(
        rows: impl IntoIterator<Item = &'r ReportRow>,
        listings: impl IntoIterator<Item = &'r ListingRow>,
    ) -> Self {
        let rows: Vec<&ReportRow> = rows.into_iter().collect();
        let occasions = Pool::occasions_of(rows.iter().map(|row| &row.pool)).into_iter();
        let (files, hosts): (HashSet<&str>, HashSet<Option<&str>>) =
            occasions.map(|own| (&*own.file, own.node.as_deref())).unzip();
        // Two rows may differ only in the folder of a model.
        let values = rows.iter().flat_map(|row| row.params.pairs()).map(|(_, value)| value);
        let others = listings.into_iter().map(|own| &*own.file).chain(values.filter(|value| is_path(value)));
        Self::new(files.into_iter().chain(others), hosts.into_iter().flatten())
    }

    fn host(&self, found: &Captures<'_>) -> String {
        let cut = found.name("cut").map_or("", |mark| mark.as_str());
        let whole = &found[0][..found[0].len() - cut.len()];
        let (lower, name) = (whole.to_ascii_lowercase(), whole.split('.').next().unwrap_or(whole));
        // An extension may follow the host, in the name of its log.
        let ends = lower.match_indices('.').map(|(at, _)| at).skip(1).chain([lower.len()]).collect::<Vec<_>>();
        for (dots, &end) in ends.iter().enumerate().rev() {
            let (domain, last) = (&lower[name.len() + 1..end], lower[..end].rsplit('.').next().unwrap_or_default());
            let is_in = |endings: &str| endings.split_ascii_whitespace().any(|ending| ending == last);
            let is_cut_domain = || {
                let next = self.domains.range(domain.to_owned()..).next();
                !cut.is_empty() && next.is_some_and(|known| known.starts_with(domain))
            };
            if self.domains.contains(domain)
                || is_in(PRIVATE_ENDINGS)
                || (dots > 0 && is_in(PUBLIC_ENDINGS))
                || is_cut_domain()
            {
                return format!("{}{}", self.hosts.get(&lower[..end]).map_or(name, String::as_str), &whole[end..]);
            }
        }
        found[0].to_owned()
    }

    fn without_paths(&self, text: &str) -> String {
        let unknown = |text: &str| PATH.replace_all(text, without_folders).into_owned();
        let Some((finder, shown)) = &self.files else { return unknown(text) };
        let goes_on = |c: char| c.is_alphanumeric() || "/\\._-~".contains(c);
        let known = finder.find_iter(text).filter(|found| !text[..found.start()].ends_with(goes_on));
        piecewise(text, known.map(|found| (found.range(), found.pattern())), |name| shown[name].clone(), unknown)
    }

    pub fn text(&self, text: &str) -> String {
        let is_figure = !text.contains(|c: char| c.is_alphabetic());
        if self.is_off || is_figure {
            return text.to_owned();
        }
        if let Some(masked) = self.known.read().ok().and_then(|known| known.get(text).cloned()) {
            return masked;
        }
        let private = |text: &str| {
            let hide = |text: String, (secret, replacement): &(Regex, &str)| {
                secret.replace_all(&text, *replacement).into_owned()
            };
            let text = self.without_paths(&SECRETS.iter().fold(text.to_owned(), hide));
            HOST.replace_all(&text, |found: &Captures<'_>| self.host(found)).into_owned()
        };
        let public = PUBLIC.find_iter(text).map(|found| (found.range(), found.as_str()));
        let masked = piecewise(text, public, |address| without_login(address).into_owned(), private);
        self.known.write().into_iter().for_each(|mut known| _ = known.insert(text.to_owned(), masked.clone()));
        masked
    }

    pub fn apply<'t>(&self, texts: impl IntoIterator<Item = &'t mut String>) {
        texts.into_iter().for_each(|text| *text = self.text(text));
    }

    /// The text of a link is a public site's name, and stays.
    pub fn tables(&self, tables: &[Table]) -> Vec<Table> {
        let mut tables = tables.to_vec();
        for Table { title, lead, headers, rows, notes, .. } in &mut tables {
            let cells = rows.iter_mut().flatten().map(|cell| &mut cell.text);
            self.apply([title].into_iter().chain(lead).chain(headers).chain(cells).chain(notes));
        }
        tables
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_private_goes_and_the_rest_of_the_line_stays() {
        let mask = Mask::new(
            ["/home/user1/my logs/a/bw.log", "/home/user1/my logs/b/bw.log", "secret/only.log"],
            ["gpu01.hpc.acme", "gpu01.lab.acme", "10.0.0.7"],
        );
        for (line, expected) in [
            ("slow (/home/user1/my logs/a/bw.log:12), as in secret/only.log.", "slow (a/bw.log:12), as in only.log."),
            ("$ ./build/bin/llama-bench -m /data/user1/7b.gguf -o ~/out", "$ llama-bench -m 7b.gguf -o …"),
            ("model=projects/user1/7b.gguf; cd /scratch/user1", "model=7b.gguf; cd …"),
            ("in /home/first.last", "in …"),
            (r"PS C:\Users\User One\Desktop> .\clpeak.exe", "PS …> clpeak.exe"),
            ("user1@ws-1:~/secret$ ./bandwidthTest", "$ ./bandwidthTest"),
            ("(base) [user1@login01 secret]$ ./nbody", "(base) $ ./nbody"),
            ("user1@macbook secret % ./clpeak", "% ./clpeak"),
            ("user1@ws9:~> ./clpeak", "> ./clpeak"),
            ("user1@ws9 ~/secret> ./clpeak", "> ./clpeak"),
            ("user1@ws9:~/My Work/secret$ ./clpeak", "$ ./clpeak"),
            ("ws9:secret user1$ ./clpeak", "$ ./clpeak"),
            ("➜  secret git:(main) ✗ ./clpeak", "➜ ./clpeak"),
            ("serial 1324021012345 / 1324021012346; 2 drivers", "serial …; 2 drivers"),
            ("ssh -t user1@login.corp.example nvidia-smi", "ssh -t login nvidia-smi"),
            ("User: user1, sent by member1@mail.example", "User: …, sent by member1"),
            (
                "gpu01.hpc.acme / GPU01.lab.acme / gpu02.hpc.acme.log / gpu03.hpc.ac…",
                "gpu01 / gpu01#2 / gpu02.log / gpu03",
            ),
            ("Rank 0 on node7.cluster device 0", "Rank 0 on node7 device 0"),
            ("GPU 0: A100 (UUID: GPU-1a2b3c4d-0000-1111-2222-333344445555)", "GPU 0: A100 (UUID: GPU-…)"),
            ("export HF_TOKEN=abc DB_PASSWORD=hunter2 --api-key k1", "export HF_TOKEN=… DB_PASSWORD=… --api-key …"),
            ("login hf_abcdefghijklmnopqrstuvwx", "login …"),
            ("Uuid: GPU-0123456789abcdef", "Uuid: GPU-…"),
            ("Serial Number : 1324021012345", "Serial Number : …"),
            ("https://user1:token@forum.example/t/7", "https://forum.example/t/7"),
        ] {
            assert_eq!(mask.text(line), expected);
            assert_eq!(Mask::off().text(line), line);
        }
        for public in [
            "25.1 GB/s over PCIe 4.0 x16, GTX 460 @675/1350/3600, B/clk per CU, driver 550.54.15 / 560.35",
            "time_per_token: 12.5 ms, 128 tokens: 40 t/s",
            "llama.cpp meta-llama/Llama-3.1-8B tg128@d4096 on 10.0.0.7, 3/4/2024, CUDA/ROCm",
            "see https://www.forum.example/t/7/page.html (printed, line 3 /posts/0/raw:2)",
        ] {
            assert_eq!(mask.text(public), public);
        }
    }
}
