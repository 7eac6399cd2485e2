//! A file on the page: its definitions and statements in their order, each network below the first use of its sum.

use super::{Chapter, Section, paragraph};
use crate::inspect::Network;
use crate::report::math::{self, Typesetter};
use crate::report::{bindings, drawing, markup};
use crate::syntax::{Clause, Definition, Program, Statement};
use std::collections::BTreeSet;

/// The drawings so far. One that would look the same is not repeated.
pub(super) type Drawn = BTreeSet<String>;

impl Chapter<'_> {
    /// The id of a statement, or with no name of the file. It needs no escaping in a link.
    pub(super) fn anchor(&self, name: &str) -> String {
        let spelled = |c: char| match c {
            'a'..='z' | 'A'..='Z' | '0'..='9' | '_' | '.' | '/' => c.to_string(),
            _ => format!("-{:x}-", u32::from(c)),
        };
        let parts = [self.name.as_str(), name].into_iter().filter(|part| !part.is_empty());
        parts.map(|part| part.chars().map(spelled).collect::<String>()).collect::<Vec<_>>().join(":")
    }

    pub(super) fn html(&self, drawn: &mut Drawn) -> String {
        let program = self.program;
        let mut typesetter = Typesetter::new(program);
        typesetter.used.extend(self.sections.iter().flat_map(|section| &section.used));
        // A definition names only earlier ones, so going backwards finds all that are needed.
        let (mut own, mut imported) = (Vec::new(), Vec::new());
        for index in program.visible().into_iter().rev() {
            let definition = &program.definitions()[index];
            if program.is_in_root(definition.span) {
                own.push((definition.span.start, self::definition(program, definition, &mut typesetter)));
            } else if typesetter.used.contains(&index) {
                imported.push(self::definition(program, definition, &mut typesetter));
            }
        }
        let mut body = paragraph(&program.preface());
        if !imported.is_empty() {
            let imported: String = imported.into_iter().rev().collect();
            body += &format!(
                "<details class=\"definitions\"><summary>Imported definitions</summary>\n{imported}</details>\n"
            );
        }
        let mut definitions_before = |end: u32| {
            let run: String = std::iter::from_fn(|| own.pop_if(|(start, _)| *start < end)).map(|each| each.1).collect();
            if run.is_empty() { run } else { format!("<div class=\"definitions\">\n{run}</div>\n") }
        };
        for (statement, section) in program.statements().iter().zip(&self.sections) {
            body += &definitions_before(statement.span.start);
            body += &self.article(statement, section, drawn);
        }
        body += &definitions_before(u32::MAX);
        format!("<section id=\"{}\">\n<h2>{}</h2>\n{body}</section>\n", self.anchor(""), markup(&self.name))
    }

    fn article(&self, statement: &Statement, section: &Section, drawn: &mut Drawn) -> String {
        let figures: String =
            section.networks.iter().filter_map(|network| self.figure(network, statement, drawn)).collect();
        format!(
            "<article id=\"{anchor}\" class=\"{}\">\n<h3><a href=\"#{anchor}\">{}</a></h3>\n<div class=\"verdict\">{}</div>\n\
             {}{figures}{}</article>\n",
            section.kind.class(),
            markup(&statement.name),
            section.verdict,
            section.body,
            section.source,
            anchor = self.anchor(&statement.name),
        )
    }

    fn figure(&self, network: &Network, statement: &Statement, drawn: &mut Drawn) -> Option<String> {
        let (span, picture) = (network.span, drawing::network(network, "The network of a sum").element());
        let place = format!("{}:{}", self.program.path(span).display(), span.start);
        if !drawn.insert(place) || !drawn.insert(picture.clone()) {
            return None;
        }
        let holds =
            |body: crate::syntax::Span| body.source == span.source && (body.start..body.end).contains(&span.start);
        let owner = self.program.definitions().iter().find(|definition| holds(definition.body.span));
        let mut caption = match (owner, holds(statement.span)) {
            (Some(definition), _) => format!("The sum in <code>{}</code>", markup(&definition.name)),
            (None, true) => "The sum".to_owned(),
            (None, false) => format!("The sum on line {}", self.program.line(span)),
        };
        if network.copies > 1 {
            caption += &format!(", taken {} times", network.copies);
        }
        if !network.sizes.is_empty() {
            caption += &format!(", at {}", markup(&math::with_symbols(&bindings(&network.sizes))));
        }
        let squares =
            if network.factors.iter().any(|factor| factor.len() > 2) { ", and a square is a wider factor" } else { "" };
        Some(format!(
            "<figure class=\"network\"><div class=\"scroll\">{picture}</div>\
             <figcaption>{caption}. An edge joins two spins that share a factor{squares}.</figcaption></figure>\n"
        ))
    }
}

fn definition<'p>(program: &'p Program, definition: &'p Definition, typesetter: &mut Typesetter<'p>) -> String {
    let values =
        definition.clauses.iter().map(|(Clause::For(_, value) | Clause::If(value) | Clause::Where(_, value))| value);
    let length: usize = values.chain([&definition.body]).map(|value| program.text(value.span).len()).sum();
    let formula = if length <= math::LONGEST {
        typesetter.definition(definition)
    } else {
        format!(
            "<code>{}</code> is too long to typeset; see line {}.",
            markup(&definition.name),
            program.line(definition.span)
        )
    };
    format!("{}<div class=\"formula\">{formula}</div>\n", paragraph(&program.description(definition)))
}
