//! Says whether each result is normal for its card, and why not. The rules and thresholds are in docs/check.md.

mod baseline;
mod causes;
mod clocks;
mod clue;
mod collectives;
mod excess;
mod fallback;
mod findings;
mod fleet;
mod judgement;
mod limits;
mod listings;
mod machine;
mod matrices;
mod nodes;
mod peers;
mod rules;
mod signs;
mod sweeps;
mod twins;
mod usual;
mod verdicts;

pub(crate) use clocks::lowered_clock;
pub(crate) use clue::{Cause, Clue};
pub(crate) use findings::Finding;
pub(crate) use judgement::{
    Explanation, Gap, Judgement, LimitRange, ListingReason, Others, Outlier, PeerGroup, Reason, SinceBaseline, Subject,
    Unmet, Usual, UsualFrom, Verdict,
};
pub(crate) use rules::{Requirement, Rules};
pub(crate) use signs::Remark;

use crate::record::{Filter, ReadDocument, Record, Status};
use machine::Machines;
use nodes::Nodes;

pub(crate) struct Check<'a> {
    /// With their signs read.
    pub documents: &'a [ReadDocument],
    /// The runs that are taken to be healthy: the corpus, or the user's own.
    pub healthy: &'a [ReadDocument],
    /// Earlier results, and the share by which today's may be worse.
    pub baseline: Option<(&'a [ReadDocument], f64)>,
    pub rules: &'a Rules,
    pub filter: &'a Filter,
}

/// All that a check has to say.
pub(crate) struct Answer<'a> {
    pub judgements: Vec<Judgement<'a>>,
    /// The worst first.
    pub findings: Vec<Finding<'a>>,
    pub remarks: Vec<Remark<'a>>,
    /// The names of the nodes, which judgements and findings point into.
    pub nodes: Vec<String>,
}

impl Answer<'_> {
    pub fn is_judged(&self) -> bool {
        self.judgements.iter().any(|judgement| judgement.verdict != Verdict::Unknown || judgement.is_straggler())
    }

    pub fn has_passed(&self) -> bool {
        self.is_judged() && self.findings.is_empty()
    }
}

impl<'a> Check<'a> {
    pub fn answer(&self) -> Answer<'a> {
        let mut nodes = Nodes::new(self.documents);
        let mut judgements = self.each_by_itself(&mut nodes);
        let machines = Machines::new(self.documents, &mut nodes);
        fallback::judge(&mut judgements, &machines);
        collectives::judge(&mut judgements, &machines);
        twins::compare(&mut judgements, &machines);
        fleet::mark_outliers(&mut judgements, self.rules.outlier_share);
        let mut lacking = match self.baseline {
            Some((earlier, tolerance)) => {
                let earlier = earlier.iter().flat_map(|document| self.records(document));
                baseline::apply(&mut judgements, earlier, tolerance, &mut nodes)
            }
            None => fleet::missing(&judgements, self.documents, &nodes),
        };
        lacking.extend(self.rules.unmet(&judgements, self.documents, &nodes));
        causes::name(&mut judgements, &machines);
        let (of_signs, remarks) =
            if self.is_filtered() { Default::default() } else { signs::judge(&judgements, &lacking, &machines) };
        judgements.extend(of_signs.into_iter().chain(lacking));
        Answer { findings: findings::gather(&judgements), judgements, remarks, nodes: nodes.into_names() }
    }

    fn each_by_itself(&self, nodes: &mut Nodes) -> Vec<Judgement<'a>> {
        let others = peers::Peers::new(self.documents, self.healthy);
        let usual = usual::HealthyRuns::new(self.healthy, self.documents);
        let mut judgements = Vec::new();
        for (position, document) in self.documents.iter().enumerate() {
            if !self.is_filtered() {
                let listed = listings::judge(document, self.filter).into_iter();
                judgements.extend(listed.map(|judgement| Judgement { node: nodes.of_document(position), ..judgement }));
            }
            let mut judge = verdicts::DocumentJudge::new(document, &others, &usual, self.rules);
            for record in self.records(document) {
                let node = nodes.of_line(position, record.result.figure.row, record.result.run.node.as_deref());
                judgements.push(Judgement { node, ..judge.judge(record) });
            }
        }
        judgements
    }

    fn is_filtered(&self) -> bool {
        !self.filter.benchmark.is_empty() || !self.filter.metric.is_empty()
    }

    fn records(&self, document: &'a ReadDocument) -> impl Iterator<Item = Record<'a>> + use<'a> {
        let filter = self.filter;
        Record::all_in(document)
            .filter(|record| record.result.status() != Status::Ignored && !record.result.test().is_on_curve())
            .filter(move |record| filter.keeps_test(record.result.test(), record.bound()))
    }
}
