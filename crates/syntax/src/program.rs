//! A claims file with everything that it imports.

use super::meter::Meter;
use super::parser::{Parser, Scope};
use super::reader::defined_twice;
use super::source::{Source, comment_above};
use super::{Clause, Definition, Diagnostic, Errors, Expr, ExprKind, Lemma, Reach, Reader, Span, Statement, lexer};
use annotate_snippets::Renderer;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

/// The name of a `let` without parameters, and the source text of the expression that replaces its body.
pub type Setting = (String, String);

/// The definitions of a file and its imports, and the statements of that file. The default has none, and reaches no file.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub(super) store: Arc<Store>,
    root: u32,
    /// The sources of the root file and of all that it imports.
    files: Vec<u32>,
    /// What the end of the root file sees, once an expression has needed it.
    scope: Option<Scope>,
    reach: Reach,
    located: Arc<Mutex<BTreeSet<PathBuf>>>,
}

/// What the programs of one [`Reader`] share.
#[derive(Clone, Debug)]
pub(super) struct Store {
    pub sources: Vec<Source>,
    pub definitions: Vec<Definition>,
    pub settings: Vec<Setting>,
    /// The bytes that reading an expression may take.
    pub room: u64,
}

impl Program {
    /// Reads one file, with no limit on memory.
    pub fn load(path: impl AsRef<Path>, settings: &[Setting]) -> Result<Self, Errors> {
        let (path, mut reader) = (path.as_ref(), Reader::new(settings, u64::MAX));
        reader.file(path, Reach::of_file(path, &[])).map(|()| reader.finish().remove(0))
    }

    /// Reads a text as if it were the file `name`, with no limit on memory.
    pub fn from_source(name: impl AsRef<Path>, text: &str, settings: &[Setting]) -> Result<Self, Errors> {
        let (name, mut reader) = (name.as_ref(), Reader::new(settings, u64::MAX));
        reader.text(name, text, Reach::of_file(name, &[])).map(|()| reader.finish().remove(0))
    }

    pub(super) fn new(root: u32, files: Vec<u32>, reach: Reach) -> Self {
        Program { root, files, reach, ..Program::default() }
    }

    /// Definitions with no text: their spans are the empty one of an empty source.
    pub(super) fn of(definitions: Vec<Definition>) -> Self {
        let mut source = Source::new(Path::new("model"), "", &Meter::new(0)).expect("no text takes no memory");
        source.names = definitions.iter().map(|definition| definition.name.clone()).zip(0..).collect();
        let store = Store { sources: vec![source], definitions, ..Store::default() };
        Program { store: store.into(), files: vec![0], ..Program::default() }
    }

    /// What [`ExprKind::Defined`] indexes, each after those that it uses. Where one [`Reader`] read several programs
    /// the list has the definitions of them all, and [`Self::visible`] tells this one's.
    pub fn definitions(&self) -> &[Definition] {
        &self.store.definitions
    }

    /// The indices of the `let`s of the root file and its imports.
    pub fn visible(&self) -> BTreeSet<usize> {
        self.sources().flat_map(|source| source.names.values().copied()).collect()
    }

    /// The claims and `show`s of the root file, in order.
    pub fn statements(&self) -> &[Statement] {
        self.store.sources.get(self.root as usize).map_or(&[], |root| &root.statements)
    }

    /// A claim that one of its statements, or of their lemmas, uses.
    pub fn lemma(&self, lemma: Lemma) -> &Statement {
        &self.store.sources[lemma.source as usize].statements[lemma.place]
    }

    /// Whether the file or one of its imports has a `let` of this name.
    pub fn defines(&self, name: &str) -> bool {
        self.sources().any(|source| source.names.contains_key(name))
    }

    /// The settings that replaced a `let`, by name.
    pub fn settings(&self) -> BTreeMap<&str, &str> {
        let used = self.store.settings.iter().filter(|(name, _)| self.defines(name));
        used.map(|(name, text)| (name.as_str(), text.trim())).collect()
    }

    /// A definition, to be changed in this program alone.
    pub fn definition_mut(&mut self, index: usize) -> &mut Definition {
        &mut Arc::make_mut(&mut self.store).definitions[index]
    }

    /// Whether a definition is one of `std`.
    pub fn is_standard(&self, definition: usize) -> bool {
        self.store.is_standard(definition)
    }

    /// Reads an expression that sees every definition. `where` clauses may follow it.
    pub fn parse_expression(&mut self, text: &str) -> Result<Expr, Errors> {
        self.parse(text, |source| source)
    }

    /// The same for text that the user gave in person, whose `load` may therefore name any file.
    pub fn parse_argument(&mut self, text: &str) -> Result<Expr, Errors> {
        self.parse(text, Source::into_argument)
    }

    fn parse(&mut self, text: &str, mark: fn(Source) -> Source) -> Result<Expr, Errors> {
        let (name, store) = (Path::new("<expression>"), Arc::make_mut(&mut self.store));
        let scope = self.scope.get_or_insert_with(|| {
            let mut scope = Scope::default();
            self.files.iter().for_each(|&file| store.bring(file, &mut scope).expect("they have met before"));
            scope
        });
        let meter = Meter::new(store.room);
        let value =
            Source::new(name, text, &meter).map_err(|reason| Errors::unreadable(name, reason)).and_then(|source| {
                let source = store.add(mark(source));
                store.parse_value(source, scope, &meter).map_err(|error| Errors::new(&[error], &store.sources))
            });
        let (clauses, body) = value.map_err(|errors| errors.unless_spent(name, &meter))?;
        if clauses.is_empty() {
            return Ok(body);
        }
        let span = body.span;
        store.definitions.push(Definition { name: String::new(), span, parameters: Vec::new(), clauses, body });
        Ok(Expr { kind: ExprKind::Defined(store.definitions.len() - 1, Vec::new()), span })
    }

    /// The file that a `load` at `span` names as `written`, unless it is out of [reach](Reach).
    pub fn locate(&self, span: Span, written: &str) -> Result<PathBuf, Diagnostic> {
        let path = self.source(span).locate(span, written, &self.reach)?;
        self.located().insert(path.clone());
        Ok(path)
    }

    /// The root file, its imports, and the files that have been [located](Self::locate) so far.
    pub fn inputs(&self) -> Vec<PathBuf> {
        self.sources().map(|source| &source.path).chain(self.located().iter()).cloned().collect()
    }

    /// Whether a span is in the root file.
    pub fn is_in_root(&self, span: Span) -> bool {
        span.source == self.root
    }

    /// The source text of a span.
    pub fn text(&self, span: Span) -> &str {
        &self.source(span).text[span.range()]
    }

    /// The file that holds a span.
    pub fn path(&self, span: Span) -> &Path {
        &self.source(span).path
    }

    /// The line on which a span starts, counted from 1.
    pub fn line(&self, span: Span) -> usize {
        self.source(span).line(span.start)
    }

    /// The comment lines directly above a definition that begins its line.
    pub fn description(&self, definition: &Definition) -> String {
        let before = &self.source(definition.span).text[..definition.span.start as usize];
        let begins_line = before.rsplit('\n').next().is_some_and(|line| line.trim() == "let");
        if begins_line { comment_above(before) } else { String::new() }
    }

    /// The comment with which the root file opens, unless it describes the first definition or statement.
    pub fn preface(&self) -> String {
        let Some(Source { text, .. }) = self.store.sources.get(self.root as usize) else { return String::new() };
        let text = text.trim_start();
        let length = text.split_inclusive('\n').take_while(|line| line.trim().starts_with('#')).map(str::len).sum();
        let next = text[length..].lines().next().unwrap_or("").trim();
        if next.is_empty() || next.starts_with("import") { comment_above(&text[..length]) } else { String::new() }
    }

    /// Draws a diagnostic with its source lines.
    pub fn render(&self, diagnostic: &Diagnostic) -> String {
        diagnostic.render(&self.store.sources, &Renderer::plain())
    }

    /// [`Self::render`] in a terminal's colours.
    pub fn render_styled(&self, diagnostic: &Diagnostic) -> String {
        diagnostic.render(&self.store.sources, &Renderer::styled())
    }

    /// A diagnostic drawn both ways, so that it can outlive the program.
    pub fn errors(&self, diagnostic: Diagnostic) -> Errors {
        Errors::new(&[diagnostic], &self.store.sources)
    }

    fn source(&self, span: Span) -> &Source {
        &self.store.sources[span.source as usize]
    }

    /// The root file and its imports, but for the standard library.
    fn sources(&self) -> impl Iterator<Item = &Source> {
        self.files.iter().map(|&file| &self.store.sources[file as usize]).filter(|source| !source.is_standard)
    }

    fn located(&self) -> MutexGuard<'_, BTreeSet<PathBuf>> {
        self.located.lock().expect("nothing panics under the lock")
    }
}

impl Default for Store {
    fn default() -> Self {
        Store { sources: Vec::new(), definitions: Vec::new(), settings: Vec::new(), room: u64::MAX }
    }
}

impl Store {
    pub fn add(&mut self, source: Source) -> u32 {
        self.sources.push(source);
        self.sources.len() as u32 - 1
    }

    pub fn is_standard(&self, definition: usize) -> bool {
        self.sources[self.definitions[definition].span.source as usize].is_standard
    }

    /// Makes the definitions of a file and its imports visible.
    pub fn bring(&self, file: u32, scope: &mut Scope) -> Result<(), Diagnostic> {
        if !scope.files.insert(file) {
            return Ok(());
        }
        let Source { imports, names, .. } = &self.sources[file as usize];
        imports.iter().try_for_each(|import| self.bring(import.2, scope))?;
        scope.visible.reserve(names.len());
        names.iter().try_for_each(|(name, &index)| match *scope.visible.entry(name.clone()).or_insert(index) {
            first if first == index || self.is_standard(index) => Ok(()),
            first if self.is_standard(first) => {
                scope.visible.insert(name.clone(), index);
                Ok(())
            }
            first => Err(defined_twice(&self.definitions[first], &self.definitions[index])),
        })
    }

    /// Reads a whole source as what follows the `=` of a `let`.
    pub fn parse_value(&self, source: u32, scope: &Scope, meter: &Meter) -> Result<(Vec<Clause>, Expr), Diagnostic> {
        let text = &self.sources[source as usize].text;
        let tokens = lexer::tokens(source, text, meter)?;
        if tokens.is_empty() {
            return Err(Diagnostic::new(Span { source, start: 0, end: 0 }, "the expression is empty"));
        }
        Parser::new(text, &tokens, scope, &self.definitions, meter).run(Parser::body)
    }
}
