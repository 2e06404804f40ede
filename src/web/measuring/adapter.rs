//! What a browser tells of the GPU that it runs on, and whether that names a card.

use serde::Deserialize;

use crate::catalog::{Catalog, Identity};
use crate::record::{ReadDocument, Vendor, printable, shortened};

/// The label of the line that says which GPU the browser has used.
pub(super) const LABEL: &str = "Adapter";
const SOFTWARE: &str = "swiftshader|llvmpipe|lavapipe|warp|software|basic render";
/// Dawn's names of the architectures that Intel builds into its CPUs, or how they start.
const INTEGRATED: &str = "gen-7|gen-8|gen-9|gen-11|gen-12lp|xe-lpg|xe-2lpg|xe-3lpg";

const ON_INTEGRATED: &str = "The browser has run this on the integrated GPU. To measure a separate card, choose “High \
    performance” for the browser in Windows' settings under System, Display, Graphics. In Chrome, also switch on \
    `chrome://flags/#force-high-performance-gpu`. On Linux, start the browser with “Launch using discrete graphics card”.";
const IN_BROWSER: &str = "A browser has measured this, through WebGPU. That can be slower than the maker's own driver, so \
    the range that counts as normal is wide.";

/// As `GPUAdapterInfo` has it. Most browsers leave the description empty.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(in crate::web) struct Adapter {
    vendor: String,
    architecture: String,
    description: String,
    is_fallback: bool,
    /// WebGL's name of its GPU, which need not be the one that WebGPU runs on.
    renderer: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Software,
    Integrated,
    Other,
}

impl Kind {
    /// For the line `Type:`.
    pub fn words(self) -> &'static str {
        match self {
            Self::Software => "CPU, as the browser runs in software",
            Self::Integrated => "integrated GPU",
            Self::Other => "GPU",
        }
    }
}

fn letters_and_digits(name: &str) -> String {
    name.to_lowercase().replace("lovelace", "ada").chars().filter(char::is_ascii_alphanumeric).collect()
}

impl Adapter {
    /// For the line of [`LABEL`].
    pub(super) fn words(&self) -> Option<String> {
        let words = shortened(printable(&format!("{} {}", self.vendor, self.architecture)).trim(), 80);
        Some(words).filter(|words| !words.is_empty())
    }

    /// Whether the card can be this adapter. Dawn's and the catalog's names of Intel's architectures differ, so there it
    /// only counts whether the GPU is integrated.
    pub fn may_be(&self, card: &Identity) -> bool {
        let (spec, own) = (&card.spec, letters_and_digits(&self.architecture));
        let is_of_vendor = self.vendor.is_empty()
            || spec.vendor == Vendor::Other
            || spec.vendor.name().eq_ignore_ascii_case(&self.vendor);
        is_of_vendor
            && match (spec.vendor, spec.architecture) {
                _ if own.is_empty() => true,
                (Vendor::Nvidia | Vendor::Amd, Some(listed)) => letters_and_digits(&listed.name).starts_with(&own),
                (Vendor::Intel, Some(_)) => spec.is_integrated == self.has_integrated_architecture(),
                _ => true,
            }
    }

    fn has_integrated_architecture(&self) -> bool {
        self.vendor == "intel" && INTEGRATED.split('|').any(|name| self.architecture.starts_with(name))
    }

    /// Firefox gives WebGL the name of another card, "or similar", and tells WebGPU nothing. So WebGL's name counts only
    /// where WebGPU names a maker that bears it out.
    pub(super) fn card(&self, catalog: &Catalog) -> Option<String> {
        let only_card = |text: &str| {
            let mut cards = catalog.mentions(text);
            cards.retain(|own| !own.is_bare_number && !own.identity.spec.is_cpu && !own.identity.models.is_empty());
            cards.dedup_by(|one, other| one.identity.name == other.identity.name);
            <[_; 1]>::try_from(cards).ok().map(|[only]| only.identity)
        };
        let is_borne_out =
            |card: &Identity| card.spec.vendor.name().eq_ignore_ascii_case(&self.vendor) && self.may_be(card);
        let of_webgl =
            || only_card(&self.renderer).filter(|card| is_borne_out(card) && !self.renderer.contains("similar"));
        let described = catalog.identify(&self.description);
        match () {
            _ if self.is_software() => Some("WebGPU in software".to_owned()),
            _ if !described.models.is_empty() => Some(shortened(&printable(&self.description), 80)),
            _ => only_card(&self.description).or_else(of_webgl).map(|card| card.name.to_string()),
        }
    }

    fn is_software(&self) -> bool {
        let told = format!("{} {}", self.architecture, self.description).to_lowercase();
        self.is_fallback || SOFTWARE.split('|').any(|name| told.contains(name))
    }

    /// Apple's machines have no other GPU to change to.
    pub(super) fn kind(&self, catalog: &Catalog) -> Kind {
        let is_beside_cpu = |name: String| {
            let spec = catalog.identify(&name).spec;
            spec.is_integrated && matches!(spec.vendor, Vendor::Amd | Vendor::Intel)
        };
        // AMD's drivers give many integrated GPUs this name and no other.
        let is_plain_radeon = self.vendor == "amd" && self.renderer.replace("(TM)", "").contains("Radeon Graphics");
        match () {
            _ if self.is_software() => Kind::Software,
            _ if self.has_integrated_architecture() || self.card(catalog).map_or(is_plain_radeon, is_beside_cpu) => {
                Kind::Integrated
            }
            _ => Kind::Other,
        }
    }

    /// The adapter that the text of a browser's run names.
    pub fn printed_in(document: &ReadDocument) -> Option<Self> {
        let words = property(document, LABEL)?;
        let (vendor, architecture) = words.split_once(' ').unwrap_or((words, ""));
        Some(Self { vendor: vendor.to_owned(), architecture: architecture.to_owned(), ..Self::default() })
    }

    /// For a sentence.
    pub fn described(&self) -> String {
        format!("The browser has run this on “{}”", self.words().unwrap_or_default())
    }
}

/// A line of the header, in a text that is one run of a browser and nothing else.
fn property<'d>(document: &'d ReadDocument, label: &str) -> Option<&'d str> {
    let parsed = &document.parsed;
    let is_one_run = parsed.figures.iter().all(|own| own.expectation.is_of_browser())
        && parsed.runs.windows(2).all(|pair| pair[0].identity == pair[1].identity);
    let text = str::from_utf8(&document.bytes).ok().filter(|_| is_one_run && !parsed.figures.is_empty())?;
    text.lines().find_map(|line| line.trim().strip_prefix(label)?.strip_prefix(": "))
}

pub(in crate::web) fn is_in_software(document: &ReadDocument) -> bool {
    property(document, "Type") == Some(Kind::Software.words())
}

/// What the reader of a browser's run has to know. It follows from the text, so that a friend is told the same.
pub(in crate::web) fn remark(document: &ReadDocument) -> Option<&'static str> {
    property(document, "Type").map(|kind| match kind {
        _ if kind == Kind::Integrated.words() => ON_INTEGRATED,
        _ => IN_BROWSER,
    })
}

#[cfg(test)]
#[test]
fn a_card_is_named_only_where_webgpu_bears_webgl_out() {
    let angle = |name: &str| format!("ANGLE (Maker, {name} (0x00002204) Direct3D11 vs_5_0 ps_5_0, D3D11)");
    for (vendor, architecture, renderer, card, kind) in [
        ("nvidia", "ampere", angle("NVIDIA GeForce RTX 3090"), Some("GeForce RTX 3090"), Kind::Other),
        (
            "nvidia",
            "lovelace",
            angle("NVIDIA GeForce RTX 4070 Ti SUPER"),
            Some("GeForce RTX 4070 Ti SUPER"),
            Kind::Other,
        ),
        (
            "nvidia",
            "lovelace",
            angle("NVIDIA GeForce RTX 4060 Laptop GPU"),
            Some("GeForce RTX 4060 Laptop"),
            Kind::Other,
        ),
        ("amd", "rdna-3", angle("AMD Radeon RX 7900 XTX"), Some("Radeon RX 7900 XTX"), Kind::Other),
        ("nvidia", "turing", angle("NVIDIA GeForce RTX 3090"), None, Kind::Other),
        ("intel", "gen-12lp", angle("NVIDIA GeForce RTX 3090"), None, Kind::Integrated),
        ("amd", "rdna-2", angle("AMD Radeon(TM) Graphics"), None, Kind::Integrated),
        ("", "", angle("NVIDIA GeForce GTX 980"), None, Kind::Other),
        ("nvidia", "", "NVIDIA GeForce GTX 980, or similar".to_owned(), None, Kind::Other),
        ("google", "swiftshader", angle("NVIDIA GeForce RTX 3090"), Some("WebGPU in software"), Kind::Software),
    ] {
        let adapter =
            Adapter { vendor: vendor.into(), architecture: architecture.into(), renderer, ..Adapter::default() };
        let catalog = Catalog::built_in();
        assert_eq!(
            adapter.card(&catalog).map(|own| own.to_lowercase()),
            card.map(str::to_lowercase),
            "{}",
            adapter.renderer
        );
        assert!(adapter.kind(&catalog) == kind, "{}", adapter.renderer);
    }
}
