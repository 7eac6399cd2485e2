//! Files and texts to programs, which share what they import.

use super::lexer::{self, Kind, Token};
use super::meter::Meter;
use super::parser::{Item, Parser, Scope};
use super::program::Store;
use super::reach::{folder_of, real};
use super::source::{Source, is_claims_file};
use super::{Definition, Diagnostic, Errors, Lemma, Program, Reach, Role, Setting, Span, Statement, nearest, standard};
use rustc_hash::FxHashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Reading stops after this many mistakes.
const MAX_ERRORS: usize = 10;
/// The longest chain of files that import one another.
const MAX_IMPORT_DEPTH: usize = 64;

/// Reads any number of files within one allowance of memory. A file that several import is parsed and held once.
pub struct Reader {
    store: Store,
    meter: Meter,
    /// The source of each imported file, by its real path and the real folder from which its own paths start.
    imported: FxHashMap<[PathBuf; 2], u32>,
    /// They get the store at the end.
    programs: Vec<Program>,
}

impl Reader {
    /// A reader that may take `memory` bytes. A setting whose name a file does not define is ignored there, since
    /// another file may: see [`Program::defines`].
    pub fn new(settings: &[Setting], memory: u64) -> Self {
        let store = Store { settings: settings.to_vec(), ..Store::default() };
        Reader { store, meter: Meter::new(memory), imported: FxHashMap::default(), programs: Vec::new() }
    }

    /// Reads a file, and what it imports.
    pub fn file(&mut self, path: &Path, reach: Reach) -> Result<(), Errors> {
        let with_proposal = |reason| [reason].into_iter().chain(near_file(path)).collect::<Vec<_>>().join("; ");
        self.root(path, reach, |meter| Source::read(path, meter).map_err(with_proposal))
    }

    /// Reads a text as if it were the file `name`.
    pub fn text(&mut self, name: &Path, text: &str, reach: Reach) -> Result<(), Errors> {
        self.root(name, reach, |meter| Source::new(name, text, meter))
    }

    /// A program for each file or text that was read without error, in order.
    pub fn finish(mut self) -> Vec<Program> {
        self.store.room = self.meter.room();
        let store = Arc::new(self.store);
        self.programs.iter_mut().for_each(|program| program.store = store.clone());
        self.programs
    }

    fn root(
        &mut self,
        path: &Path,
        reach: Reach,
        source: impl FnOnce(&Meter) -> Result<Source, String>,
    ) -> Result<(), Errors> {
        let before = (self.store.sources.len(), self.store.definitions.len(), self.meter.clone());
        let read = source(&self.meter).map_err(|reason| Errors::unreadable(path, reason)).and_then(|source| {
            let (errors, finished, open) = Default::default();
            let mut loader = Loader { reader: self, reach: &reach, errors, finished, open };
            let (_, scope) = loader.read_file(source);
            match &loader.errors[..] {
                [] => Ok(Program::new(before.0 as u32, scope.files.into_iter().collect(), reach)),
                errors => Err(Errors::new(errors, &loader.reader.store.sources)),
            }
        });
        read.map(|program| self.programs.push(program)).map_err(|errors| {
            let errors = errors.unless_spent(path, &self.meter);
            self.store.sources.truncate(before.0);
            self.store.definitions.truncate(before.1);
            self.imported.retain(|_, source| (*source as usize) < before.0);
            self.meter = before.2;
            errors
        })
    }
}

/// Follows the imports of one program, depth first.
struct Loader<'a> {
    reader: &'a mut Reader,
    reach: &'a Reach,
    errors: Vec<Diagnostic>,
    /// The source of each finished file, by its real path.
    finished: FxHashMap<PathBuf, u32>,
    /// The source of each file being read, outermost first.
    open: Vec<u32>,
}

impl Loader<'_> {
    fn read_file(&mut self, source: Source) -> (u32, Scope) {
        let text = source.text.clone();
        let source = self.reader.store.add(source);
        self.open.push(source);
        let tokens = lexer::tokens(source, &text, &self.reader.meter).unwrap_or_else(|error| {
            self.errors.push(error);
            Vec::new()
        });
        let pieces = lexer::statements(&tokens);

        let mut scope = Scope { files: [source].into(), ..Scope::default() };
        for name in pieces.iter().rev().filter_map(|piece| defined_name(piece)) {
            scope.written.insert(text[name.range()].to_owned(), name);
        }
        let mut statement_names = FxHashMap::default();
        for piece in pieces {
            let Reader { store, meter, .. } = &*self.reader;
            let item = Parser::new(&text, piece, &scope, &store.definitions, meter).run(Parser::item);
            let result = item.and_then(|item| match item {
                Item::Definition(definition) => self.define(definition, &mut scope),
                Item::Import(written, span) => self.import(written, span, &mut scope),
                Item::Statement(statement, name, lemmas) => {
                    if let Some(first) = statement_names.insert(&text[name.range()], name) {
                        let message = format!("two statements are named `{}`", statement.name);
                        return Err(Diagnostic::new(name, message).with_related(first, "the first is here"));
                    }
                    self.state(statement, &lemmas, &scope)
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
        (source, scope)
    }

    /// Adds a statement to its file, with the claims that some names in it stand for.
    fn state(&mut self, mut statement: Statement, names: &[Span], scope: &Scope) -> Result<(), Diagnostic> {
        // A name that is not found may be that of a claim with a mistake, which has been reported.
        let names = if self.errors.is_empty() { names } else { &[] };
        statement.lemmas = names.iter().map(|&name| self.lemma(name, scope)).collect::<Result<_, _>>()?;
        let source = &mut self.reader.store.sources[statement.span.source as usize];
        source.places.insert(statement.name.clone(), source.statements.len());
        source.statements.push(statement);
        Ok(())
    }

    /// The claim of this name further up in the file, or else in the one imported file that has it.
    fn lemma(&self, span: Span, scope: &Scope) -> Result<Lemma, Diagnostic> {
        let file = |source: u32| &self.reader.store.sources[source as usize];
        let name = &file(span.source).text[span.range()];
        let of = |source: u32| Some(Lemma { source, place: *file(source).places.get(name)? });
        let statement = |lemma: Lemma| &file(lemma.source).statements[lemma.place];
        let imported = || Vec::from_iter(scope.files.iter().copied().filter_map(of));
        let refuse = |message: String| Diagnostic::new(span, message);
        match of(span.source).map_or_else(imported, |own| vec![own])[..] {
            [only] if statement(only).role == Role::Claim => Ok(only),
            [only] => {
                Err(refuse(format!("`{name}` is not a `claim`")).with_related(statement(only).span, "it is here"))
            }
            [a, b, ..] => {
                let [a, b] = [a, b].map(|lemma| file(lemma.source).path.display());
                Err(refuse(format!("both {a} and {b} have a statement `{name}`")).with_help("rename one of them"))
            }
            [] => {
                let known = scope.files.iter().flat_map(|&source| file(source).places.keys()).map(String::as_str);
                let help = nearest(name, known).map(|near| format!("did you mean `{near}`?"));
                Err(refuse(format!("no claim above, or in an imported file, is named `{name}`")).with_any_help(help))
            }
        }
    }

    fn define(&mut self, mut definition: Definition, scope: &mut Scope) -> Result<(), Diagnostic> {
        let (name, Reader { store, meter, .. }) = (&definition.name, &mut *self.reader);
        if let Some(&first) = scope.visible.get(name).filter(|&&first| !store.is_standard(first)) {
            return Err(defined_twice(&store.definitions[first], &definition));
        }
        let is_own = !store.sources[definition.span.source as usize].is_standard;
        if let Some((_, text)) = store.settings.iter().rfind(|setting| is_own && setting.0 == *name) {
            let refuse = |reason| Diagnostic::new(definition.span, format!("cannot set `{name}`: {reason}"));
            if !definition.parameters.is_empty() {
                return Err(refuse("it has parameters".to_owned()));
            }
            // Paths in the replacement are relative to the working directory, like the rest of the command line.
            let source = Source::new(Path::new(&format!("<--set {name}>")), text, meter).map_err(refuse)?;
            let source = store.add(source.into_argument());
            (definition.clauses, definition.body) = store.parse_value(source, scope, meter)?;
        }
        let index = store.definitions.len();
        scope.visible.insert(definition.name.clone(), index);
        store.sources[definition.span.source as usize].names.insert(definition.name.clone(), index);
        store.definitions.push(definition);
        Ok(())
    }

    fn import(&mut self, written: String, span: Span, scope: &mut Scope) -> Result<(), Diagnostic> {
        let source = self.find(&written, span)?;
        let store = &mut self.reader.store;
        store.sources[span.source as usize].imports.push((written, span, source));
        store.bring(source, scope).map_err(|error| {
            let importer = &store.sources[span.source as usize];
            let (line, path) = (importer.line(span.start), importer.path.display());
            error.with_help(format!("the two meet at the import on line {line} of {path}"))
        })
    }

    /// The source of the file that an import names, which is read unless it has been.
    fn find(&mut self, written: &str, span: Span) -> Result<u32, Diagnostic> {
        if let Some(text) = standard::text(written) {
            return self
                .find_standard(written, text)
                .map_err(|reason| Diagnostic::new(span, format!("cannot import {written}: {reason}")));
        }
        let sources = &self.reader.store.sources;
        let path = sources[span.source as usize].locate(span, written, self.reach)?;
        let refuse = |reason: &str| Diagnostic::new(span, format!("cannot import {}: {reason}", path.display()));
        if !is_claims_file(&path) {
            return Err(refuse("its name does not end in `.claims`"));
        }
        let identity = |path: &Path| real(path).unwrap_or_else(|| path.to_owned());
        let key = [&path, folder_of(&path)].map(identity);
        if let Some(&source) = self.finished.get(&key[0]) {
            return Ok(source);
        }
        let open: Vec<&Path> = self.open.iter().map(|&source| &*sources[source as usize].path).collect();
        if let Some(first) = open.iter().position(|path| identity(path) == key[0]) {
            let names: Vec<_> = open[first..].iter().chain([&open[first]]).map(|path| path.to_string_lossy()).collect();
            return Err(Diagnostic::new(span, format!("the imports form a cycle: {}", names.join(" -> ")))
                .with_help("move the shared definitions to a file of their own"));
        }
        if open.len() >= MAX_IMPORT_DEPTH {
            return Err(refuse(&format!("imports are nested more than {MAX_IMPORT_DEPTH} deep")));
        }
        let source = match self.reader.imported.get(&key).copied() {
            Some(source) if self.imports_the_same(source)? => source,
            _ => {
                let source = Source::read(&path, &self.reader.meter);
                self.read_file(source.map_err(|reason| refuse(&reason).with_any_help(near_file(&path)))?).0
            }
        };
        self.finished.insert(key[0].clone(), source);
        self.reader.imported.insert(key, source);
        Ok(source)
    }

    fn find_standard(&mut self, name: &str, text: Result<&str, String>) -> Result<u32, String> {
        let sources = &self.reader.store.sources;
        if let Some(known) = sources.iter().position(|source| source.is_standard && source.path == Path::new(name)) {
            return Ok(known as u32);
        }
        let mut source = Source::new(Path::new(name), text?, &self.reader.meter)?;
        source.is_standard = true;
        Ok(self.read_file(source).0)
    }

    /// Whether the imports of a file that was read for another program lead this one to the same sources. Its tree
    /// depends on nothing else.
    fn imports_the_same(&mut self, source: u32) -> Result<bool, Diagnostic> {
        let imports = self.reader.store.sources[source as usize].imports.clone();
        self.open.push(source);
        let mut found = imports.iter().map(|(written, span, earlier)| Ok(self.find(written, *span)? == *earlier));
        let is_same = found.find(|is_same| !matches!(is_same, Ok(true))).unwrap_or(Ok(true));
        self.open.pop();
        is_same
    }
}

pub(super) fn defined_twice(first: &Definition, second: &Definition) -> Diagnostic {
    Diagnostic::new(second.span, format!("`{}` is defined twice", second.name))
        .with_related(first.span, "first defined here")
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
