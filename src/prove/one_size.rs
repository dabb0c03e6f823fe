//! Everything that can be shown at one size.

use super::claim::Claim;
use super::decomposition::Decomposition;
use super::proof::Transition;
use super::sized::{self, Effort, Lead};
use super::steepest::steepest;
use super::subject::Subject;
use super::survey::{Extent, Survey};
use super::wording::span;
use super::{Answer, CLAIM_WORK, Findings, symbolic};
use crate::check::Typed;
use crate::error::Result;
use crate::graph::Interval;

use crate::program::Program;
use crate::puzzle::Puzzle;

/// A puzzle with no more arrangements than this is listed even if no statement needs it.
const FEW_ARRANGEMENTS: f64 = 700_000.0;

pub(super) struct OneSize {
    subject: Subject,
    /// Best first.
    arguments: Vec<Decomposition>,
    leads: Vec<Lead>,
    goal_values: Option<Interval>,
    survey: Option<Survey>,
}

impl OneSize {
    pub fn new(program: &Program, typed: &Typed, puzzle: Puzzle, effort: Effort) -> Result<Self> {
        let subject = Subject::new(program, typed, puzzle)?;
        let (puzzle, goal_values) = (&subject.puzzle, subject.goal_values());
        let (from_tables, leads) =
            sized::decompose(&typed.at_size(puzzle.size), puzzle, effort).unzip();
        let len = Interval::point(puzzle.size as i64);
        let from_rules = symbolic::decompose(typed, &puzzle.family, len, Some(puzzle.tokens()));
        let mut arguments: Vec<_> = from_tables.into_iter().chain(from_rules).collect();
        for argument in &mut arguments {
            goal_values.inspect(|&values| argument.set_goal_values(values));
            argument.tighten();
        }
        arguments.sort_by_key(|argument| (argument.factor, argument.drop));
        Ok(Self { subject, arguments, leads: leads.unwrap_or_default(), goal_values, survey: None })
    }

    pub fn size(&self) -> usize {
        self.subject.puzzle.size
    }

    /// Lists states: all of them if they are few, and otherwise until the claims are decided.
    pub fn search(&mut self, claims: &[&Claim]) {
        let signs = if self.subject.puzzle.is_signed() { 2.0 } else { 1.0 };
        let arrangements: f64 = (1..=self.size()).map(|count| count as f64 * signs).product();
        for extent in [Extent::Glance, Extent::Thorough] {
            let is_open = |claim: &&Claim| matches!(self.answer(claim), Answer::Unknown(_));
            let is_listed = self.survey.as_ref().is_some_and(|survey| survey.total().is_some());
            if !is_listed && (arrangements <= FEW_ARRANGEMENTS || claims.iter().any(is_open)) {
                self.survey = Some(Survey::new(&self.subject, extent, u64::MAX));
            }
        }
    }

    pub fn findings(&self) -> Findings {
        let best = self.arguments.first();
        let mut findings = best.map(Findings::from).unwrap_or_default();
        findings.drop = self.arguments.iter().map(|argument| argument.drop).min();
        findings.spread = self.arguments.iter().map(|argument| argument.spread).min();
        if let Some(survey) = &self.survey
            && let Some((least, total)) = survey.least_factor().zip(survey.total())
        {
            findings.factor = Some(least);
            findings.steps.push(format!(
                "Listing all {total} solvable states with their distances shows that {least} is the \
                 least factor at this size."
            ));
        }
        findings
            .steps
            .extend(self.goal_values.map(|values| format!("At the goals, h is {}.", span(values))));
        findings
    }

    pub fn answer(&self, claim: &Claim) -> Answer {
        let follows = |argument| claim.follows_from(argument, &mut { CLAIM_WORK });
        if let Some(reason) = self.arguments.iter().find_map(follows) {
            return Answer::Proved(Some(reason));
        }
        match &self.survey {
            Some(survey) if survey.proves(claim) => Answer::Proved(None),
            Some(survey) => {
                survey.counterexample(claim).map_or(Answer::Unknown(None), Answer::Refuted)
            }
            None => Answer::Unknown(None),
        }
    }

    pub fn steepest(&self) -> Option<Transition> {
        let bound = self.arguments.iter().map(|argument| argument.drop).min()?;
        steepest(&self.subject, &self.leads, bound)
    }
}
