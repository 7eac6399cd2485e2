//! A claims file with everything that it imports.

use super::lexer::{self, Kind, Token};
use super::parser::{Item, Parser, Scope};
use super::source::{Source, comment_above, is_claims_file};
use super::{Clause, Definition, Diagnostic, Errors, Expr, ExprKind, Span, Statement, nearest};
use annotate_snippets::Renderer;
use rustc_hash::FxHashMap;
use std::fs;
use std::path::{Path, PathBuf};

/// The name of a `let` without parameters, and the source text of the expression that replaces its body.
pub type Setting = (String, String);

/// Reading stops after this many mistakes.
const MAX_ERRORS: usize = 10;
/// The longest chain of files that import one another.
const MAX_IMPORT_DEPTH: usize = 64;

/// The definitions of a file and its imports, and the statements of that file.
#[derive(Clone, Debug, Default)]
pub struct Program {
    sources: Vec<Source>,
    definitions: Vec<Definition>,
    statements: Vec<Statement>,
    /// What the end of the root file sees.
    scope: Scope,
}

impl Program {
    /// Reads a file. A setting whose name it does not define is ignored, since another file may: see [`Self::defines`].
    pub fn load(path: impl AsRef<Path>, settings: &[Setting]) -> Result<Self, Errors> {
        let path = path.as_ref();
        let with_proposal = |reason| [reason].into_iter().chain(near_file(path)).collect::<Vec<_>>().join("; ");
        Self::from_root(path, Source::read(path).map_err(with_proposal), settings)
    }

    /// Reads a text as if it were the file `name`.
    pub fn from_source(name: impl AsRef<Path>, text: &str, settings: &[Setting]) -> Result<Self, Errors> {
        Self::from_root(name.as_ref(), Source::new(name.as_ref(), text), settings)
    }

    fn from_root(path: &Path, root: Result<Source, String>, settings: &[Setting]) -> Result<Self, Errors> {
        let root = root.map_err(|reason| Errors::unreadable(path, reason))?;
        let mut loader = Loader { settings, ..Loader::default() };
        let (scope, statements) = loader.read_file(root);
        if !loader.errors.is_empty() {
            return Err(Errors::new(&loader.errors, &loader.program.sources));
        }
        Ok(Program { scope, statements, ..loader.program })
    }

    /// Every definition, each after those that it uses.
    pub fn definitions(&self) -> &[Definition] {
        &self.definitions
    }

    /// The claims and `show`s of the root file, in order.
    pub fn statements(&self) -> &[Statement] {
        &self.statements
    }

    /// Whether the file or one of its imports has a `let` of this name.
    pub fn defines(&self, name: &str) -> bool {
        self.scope.visible.contains_key(name)
    }

    /// Reads an expression that sees every definition. `where` clauses may follow it.
    pub fn parse_expression(&mut self, text: &str) -> Result<Expr, Errors> {
        let name = Path::new("<expression>");
        let source = Source::new(name, text).map_err(|reason| Errors::unreadable(name, reason))?;
        let source = self.add(source);
        let (clauses, body) = self.parse_value(source, &self.scope).map_err(|e| Errors::new(&[e], &self.sources))?;
        if clauses.is_empty() {
            return Ok(body);
        }
        let span = body.span;
        self.definitions.push(Definition { name: String::new(), span, parameters: Vec::new(), clauses, body });
        Ok(Expr { kind: ExprKind::Defined(self.definitions.len() - 1, Vec::new()), span })
    }

    /// The source text of a span.
    pub fn text(&self, span: Span) -> &str {
        &self.sources[span.source as usize].text[span.range()]
    }

    /// The file that holds a span.
    pub fn path(&self, span: Span) -> &Path {
        &self.sources[span.source as usize].path
    }

    /// The line on which a span starts, counted from 1.
    pub fn line(&self, span: Span) -> usize {
        self.sources[span.source as usize].line(span.start)
    }

    /// The comment lines directly above a definition that begins its line.
    pub fn description(&self, definition: &Definition) -> String {
        let before = &self.sources[definition.span.source as usize].text[..definition.span.start as usize];
        let begins_line = before.rsplit('\n').next().is_some_and(|line| line.trim() == "let");
        if begins_line { comment_above(before) } else { String::new() }
    }

    /// The comment with which the root file opens, unless it describes the first definition or statement.
    pub fn preface(&self) -> String {
        let Some(Source { text, .. }) = self.sources.first() else { return String::new() };
        let text = text.trim_start();
        let length = text.split_inclusive('\n').take_while(|line| line.trim().starts_with('#')).map(str::len).sum();
        let next = text[length..].lines().next().unwrap_or("").trim();
        if next.is_empty() || next.starts_with("import") { comment_above(&text[..length]) } else { String::new() }
    }

    /// Draws a diagnostic with its source lines.
    pub fn render(&self, diagnostic: &Diagnostic) -> String {
        diagnostic.render(&self.sources, &Renderer::plain())
    }

    /// [`Self::render`] in a terminal's colours.
    pub fn render_styled(&self, diagnostic: &Diagnostic) -> String {
        diagnostic.render(&self.sources, &Renderer::styled())
    }

    /// A diagnostic drawn both ways, so that it can outlive the program.
    pub fn errors(&self, diagnostic: Diagnostic) -> Errors {
        Errors::new(&[diagnostic], &self.sources)
    }

    fn add(&mut self, source: Source) -> u32 {
        self.sources.push(source);
        self.sources.len() as u32 - 1
    }

    /// Reads a whole source as what follows the `=` of a `let`.
    fn parse_value(&self, source: u32, scope: &Scope) -> Result<(Vec<Clause>, Expr), Diagnostic> {
        let text = &self.sources[source as usize].text;
        let tokens = lexer::tokens(source, text);
        if tokens.is_empty() {
            return Err(Diagnostic::new(Span { source, start: 0, end: 0 }, "the expression is empty"));
        }
        Parser::new(text, &tokens, scope, &self.definitions).run(Parser::body)
    }
}

/// Follows imports, depth first.
#[derive(Default)]
struct Loader<'a> {
    program: Program,
    settings: &'a [Setting],
    errors: Vec<Diagnostic>,
    /// The definitions that each finished file passes on, by its canonical path.
    finished: FxHashMap<PathBuf, Vec<usize>>,
    /// The canonical path and the source of each file being read, outermost first.
    open: Vec<(PathBuf, u32)>,
}

impl Loader<'_> {
    fn read_file(&mut self, source: Source) -> (Scope, Vec<Statement>) {
        let (text, identity) = (source.text.clone(), identity(&source.path));
        let source = self.program.add(source);
        self.open.push((identity, source));
        let tokens = lexer::tokens(source, &text);
        let pieces = lexer::statements(&tokens);

        let mut scope = Scope::default();
        for name in pieces.iter().rev().filter_map(|piece| defined_name(piece)) {
            scope.written.insert(text[name.range()].to_owned(), name);
        }
        let mut statements = Vec::new();
        let mut statement_names = FxHashMap::default();
        for piece in pieces {
            let item = Parser::new(&text, piece, &scope, &self.program.definitions).run(Parser::item);
            let result = item.and_then(|item| match item {
                Item::Definition(definition) => self.define(definition, &mut scope),
                Item::Import(path, span) => self.import(&path, span, &mut scope),
                Item::Statement(statement, name) => {
                    if let Some(first) = statement_names.insert(&text[name.range()], name) {
                        let message = format!("two statements are named `{}`", statement.name);
                        return Err(Diagnostic::new(name, message).with_related(first, "the first is here"));
                    }
                    statements.push(statement);
                    Ok(())
                }
            });
            if let Err(error) = result {
                self.errors.push(error);
                scope.broken.extend(defined_name(piece).map(|name| text[name.range()].to_owned()));
            }
            // After a failed import, every name that it would have brought would be one more message.
            if self.errors.len() >= MAX_ERRORS || piece[0].kind == Kind::Import && !self.errors.is_empty() {
                break;
            }
        }
        self.open.pop();
        (scope, statements)
    }

    fn define(&mut self, mut definition: Definition, scope: &mut Scope) -> Result<(), Diagnostic> {
        let name = &definition.name;
        if let Some(&first) = scope.visible.get(name) {
            return Err(Diagnostic::new(definition.span, format!("`{name}` is defined twice"))
                .with_related(self.program.definitions[first].span, "first defined here"));
        }
        if let Some((_, text)) = self.settings.iter().rfind(|setting| setting.0 == *name) {
            let refuse = |reason| Diagnostic::new(definition.span, format!("cannot set `{name}`: {reason}"));
            if !definition.parameters.is_empty() {
                return Err(refuse("it has parameters".to_owned()));
            }
            // Paths in the replacement are relative to the working directory, like the rest of the command line.
            let source = Source::new(Path::new(&format!("<--set {name}>")), text).map_err(refuse)?;
            let source = self.program.add(source);
            (definition.clauses, definition.body) = self.program.parse_value(source, scope)?;
        }
        scope.visible.insert(definition.name.clone(), self.program.definitions.len());
        self.program.definitions.push(definition);
        Ok(())
    }

    fn import(&mut self, written: &str, span: Span, scope: &mut Scope) -> Result<(), Diagnostic> {
        let path = self.program.path(span).parent().unwrap_or(Path::new("")).join(written);
        let refuse = |reason: &str| Diagnostic::new(span, format!("cannot import {}: {reason}", path.display()));
        if !is_claims_file(&path) {
            return Err(refuse("its name does not end in `.claims`"));
        }
        let identity = identity(&path);
        if let Some(first) = self.open.iter().position(|open| open.0 == identity) {
            let files = self.open[first..].iter().chain([&self.open[first]]);
            let names: Vec<_> =
                files.map(|open| self.program.sources[open.1 as usize].path.to_string_lossy()).collect();
            return Err(Diagnostic::new(span, format!("the imports form a cycle: {}", names.join(" -> ")))
                .with_help("move the shared definitions to a file of their own"));
        }
        if !self.finished.contains_key(&identity) {
            if self.open.len() >= MAX_IMPORT_DEPTH {
                return Err(refuse(&format!("imports are nested more than {MAX_IMPORT_DEPTH} deep")));
            }
            let source = Source::read(&path).map_err(|reason| refuse(&reason).with_any_help(near_file(&path)))?;
            let mut definitions: Vec<usize> = self.read_file(source).0.visible.into_values().collect();
            definitions.sort_unstable();
            self.finished.insert(identity.clone(), definitions);
        }
        for &index in &self.finished[&identity] {
            let Definition { name, span: second, .. } = &self.program.definitions[index];
            let first = *scope.visible.entry(name.clone()).or_insert(index);
            if first != index {
                return Err(Diagnostic::new(*second, format!("`{name}` is defined twice"))
                    .with_related(self.program.definitions[first].span, "first defined here")
                    .with_help(format!(
                        "the two meet at the import on line {} of {}",
                        self.program.line(span),
                        self.program.path(span).display()
                    )));
            }
        }
        Ok(())
    }
}

/// What two spellings of one file's path have in common.
fn identity(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

/// The name that a `let` defines, whether or not the rest of it parses.
fn defined_name(statement: &[Token]) -> Option<Span> {
    match statement {
        [Token { kind: Kind::Let, .. }, Token { kind: Kind::Name, span, .. }, ..] => Some(*span),
        _ => None,
    }
}

/// Proposes a claims file beside a missing one.
fn near_file(missing: &Path) -> Option<String> {
    let folder = missing.parent().filter(|_| !missing.exists())?;
    let paths = fs::read_dir(Path::new(".").join(folder)).ok()?.flatten().map(|entry| entry.path());
    let paths: Vec<_> = paths.filter(|path| is_claims_file(path)).collect();
    let (stem, stems) = (missing.file_stem()?.to_str()?, paths.iter().filter_map(|path| path.file_stem()?.to_str()));
    let lacks_extension = !is_claims_file(missing) && stems.clone().any(|other| other == stem);
    let near = if lacks_extension { stem } else { nearest(stem, stems)? };
    Some(format!("did you mean `{near}.claims`?"))
}
