//! A compiled script: every name is a position, and every type is resolved.

use std::any::Any;
use std::collections::{BTreeSet, HashSet};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use plimsoll_value::{Key, Keys, MediaType, Namespace, Text, Value};

use crate::dialect::Dialect;
use crate::error::Span;
use crate::output::Output;
use crate::runtime::{Alias, Kind, Kinds, Type};
use crate::stdlib::Native;
use crate::syntax::ast::{Axis, Operator, Presence};

/// A position in [`Program::functions`].
pub(crate) type FunctionId = usize;

#[derive(Default)]
pub(crate) struct Program {
    /// Tells the functions of this program from those of another.
    pub id: u64,
    pub dialect: Dialect,
    /// Named functions, lambdas, and the bodies of the script and of its variables.
    pub functions: Vec<Function>,
    /// The function that is the script's body.
    pub main: FunctionId,
    pub body: Span,
    /// What each lambda, or each set of functions in one `do` block, takes from the frame around it.
    pub captures: Vec<Vec<Place>>,
    pub globals: Vec<Global>,
    /// The media types that `input` directives give, by input slot.
    pub input_types: Vec<(usize, MediaType)>,
    pub inputs_read: HashSet<usize>,
    pub output: Option<Output>,
    /// The namespaces in the script's header.
    pub namespaces: Vec<Namespace>,
    /// The app's modules that it uses, for the places of errors. A span's source counts them from 1.
    pub modules: Vec<Source>,
    pub may_block: bool,
    /// The flat file schemas that its header names, and that were not found.
    pub missing_schemas: Vec<(String, Span)>,
    /// Keeps alive the aliases that recursive types refer back to.
    pub aliases: Vec<Arc<Alias>>,
}

pub(crate) struct Source {
    pub path: String,
    pub text: String,
}

/// A variable in the header of the script or of a module.
pub(crate) struct Global {
    pub value: FunctionId,
    /// Whether it is computed before the body, rather than on first use.
    pub eager: bool,
}

pub(crate) struct Function {
    pub name: Text,
    /// The parameters of its first overload, as a function value displays them.
    pub signature: Text,
    pub overloads: Vec<Overload>,
}

impl Function {
    pub fn set_overloads(&mut self, overloads: Vec<Overload>) {
        let parameters = overloads.first().into_iter().flat_map(|overload| &overload.parameters);
        let shown: Vec<_> = parameters.map(|parameter| format!("{}:{}", parameter.name, parameter.declared)).collect();
        (self.signature, self.overloads) = (shown.join(", ").into(), overloads);
    }

    /// What to say of a call with this many arguments, which no overload takes.
    pub fn wrong_count(&self, count: usize) -> String {
        let counts: BTreeSet<_> = self.overloads.iter().flat_map(|it| it.required..=it.parameters.len()).collect();
        let noun = if counts.last() == Some(&1) { "argument" } else { "arguments" };
        let counts: Vec<_> = counts.iter().map(usize::to_string).collect();
        format!("`{}` takes {} {noun}, not {count}", self.name, counts.join(" or "))
    }
}

pub(crate) struct Overload {
    pub parameters: Vec<Parameter>,
    /// How many parameters have no default.
    pub required: usize,
    /// The size of its frame, which starts with the parameters.
    pub slots: usize,
    pub body: Body,
}

impl Overload {
    pub fn new(parameters: Vec<Parameter>, slots: usize, body: Node) -> Overload {
        let required = parameters.iter().filter(|parameter| parameter.default.is_none()).count();
        Overload { parameters, required, slots, body: Body::Code(body) }
    }

    #[inline]
    pub fn takes(&self, count: usize) -> bool {
        (self.required..=self.parameters.len()).contains(&count)
    }

    /// Whether a call with too few arguments leaves out the first ones.
    pub fn has_leading_defaults(&self) -> bool {
        self.parameters.first().is_some_and(|first| first.default.is_some())
    }

    /// The types that `count` arguments should have, as `(String, Number)`.
    pub fn types(&self, count: usize) -> String {
        let types: Vec<_> = self.given(count).iter().map(|parameter| parameter.declared.to_string()).collect();
        format!("({})", types.join(", "))
    }

    /// The parameters that `count` arguments go to.
    #[inline]
    pub fn given(&self, count: usize) -> &[Parameter] {
        let missing = self.parameters.len().saturating_sub(count);
        match missing > 0 && self.has_leading_defaults() {
            true => &self.parameters[missing..],
            false => &self.parameters[..self.parameters.len() - missing],
        }
    }
}

pub(crate) enum Body {
    Native(Native),
    Code(Node),
}

pub(crate) struct Parameter {
    pub name: Text,
    pub declared: Type,
    /// The kinds of value that fit whatever they hold, which spares most calls a look at `declared`.
    pub kinds: Kinds,
    /// Whether an array may be passed before it is read.
    pub streams: bool,
    pub default: Option<Node>,
}

impl Parameter {
    pub fn new(name: Text, declared: Type) -> Parameter {
        Parameter { name, kinds: declared.kinds(), declared, streams: false, default: None }
    }

    #[inline]
    pub fn accepts(&self, value: &Value) -> bool {
        let kind = Kind::of(value);
        self.kinds.contains(kind)
            || (kind == Kind::Range && self.kinds.contains(Kind::Array))
            || (!matches!(self.declared, Type::Simple(_)) && self.declared.accepts(value))
    }
}

/// Where a running function finds something that it or a function around it declared.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Place {
    Slot(usize),
    Captured(usize),
    /// The values that an entry of [`Program::captures`] lists, gathered now.
    Captures(usize),
    /// All that the running function has captured, which it shares with its siblings.
    OwnCaptures,
}

pub(crate) struct Node {
    pub op: Op,
    pub span: Span,
    /// Whether what takes the result can take a [`Lazy`](crate::runtime::Lazy) one.
    pub lazy: bool,
}

pub(crate) enum Op {
    Constant(Value),
    Input(usize),
    Global(usize),
    /// A slot, and whether this is its last use. Moving the value out then lets `++` append in place.
    Local(usize, Arc<AtomicBool>),
    Captured(usize),
    Function(FunctionRef),
    Call(Box<Call>),
    Interpolation(Vec<Node>),
    /// Items, each with its condition.
    Array(Vec<(Node, Option<Node>)>),
    /// A head, and a function that gives the tail.
    Cons(Box<[Node; 2]>),
    /// An object whose keys are known.
    Record(Keys, Vec<Node>),
    Object(Vec<Member>),
    Not(Box<Node>),
    Negate(Box<Node>),
    Binary(Operator, Box<[Node; 2]>),
    If(Vec<(Node, Node)>, Box<Node>),
    /// Slots with their values, and the body.
    Do(Vec<(usize, Node)>, Box<Node>),
    /// A function's result, computed on first use.
    Postpone(Box<Node>),
    Cast(Box<Cast>),
    Is(Box<Node>, Type),
    Select(Box<Selection>),
    Match(Box<Node>, Vec<Case>),
    Update(Box<Node>, Vec<UpdateCase>),
    /// A part of the output, which may wait on disk for the writer, and whether it is a member of the result itself.
    Spool(Box<Node>, bool),
    Unimplemented,
}

impl Node {
    pub fn new(op: Op, span: Span) -> Node {
        Node { op, span, lazy: false }
    }

    pub fn constant(&self) -> Option<&Value> {
        match &self.op {
            Op::Constant(value) => Some(value),
            _ => None,
        }
    }

    /// Visits the nodes whose result is this node's result as it stands.
    pub fn for_each_outcome(&mut self, visit: &mut impl FnMut(&mut Node)) {
        match &mut self.op {
            Op::If(branches, otherwise) => {
                branches.iter_mut().for_each(|(_, result)| result.for_each_outcome(visit));
                otherwise.for_each_outcome(visit);
            }
            Op::Do(_, body) => body.for_each_outcome(visit),
            Op::Match(_, cases) => cases.iter_mut().for_each(|case| case.body.for_each_outcome(visit)),
            _ => visit(self),
        }
    }

    pub fn allow_lazy(&mut self) {
        self.for_each_outcome(&mut |outcome| {
            outcome.lazy = true;
            if let Op::Binary(Operator::Default, operands) = &mut outcome.op {
                operands.iter_mut().for_each(Node::allow_lazy);
            }
        });
    }

    /// Lets the long arrays inside a script's result wait on disk for its writer.
    pub fn allow_spooling(&mut self, is_result: bool) {
        self.for_each_outcome(&mut |outcome| match &mut outcome.op {
            Op::Record(_, values) => values.iter_mut().for_each(|value| value.spool(is_result)),
            Op::Array(items) => items.iter_mut().for_each(|(item, _)| item.spool(is_result)),
            Op::Object(members) => members.iter_mut().for_each(|member| member.value.spool(is_result)),
            _ => {}
        });
    }

    fn spool(&mut self, is_outermost: bool) {
        self.allow_spooling(false);
        if matches!(
            self.op,
            Op::Call(_)
                | Op::Input(_)
                | Op::Global(_)
                | Op::Local(..)
                | Op::Select(_)
                | Op::If(..)
                | Op::Do(..)
                | Op::Match(..)
                | Op::Binary(Operator::Default, _)
        ) {
            let mut part = Node::new(std::mem::replace(&mut self.op, Op::Unimplemented), self.span);
            part.allow_lazy();
            self.op = Op::Spool(part.into(), is_outermost);
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct FunctionRef {
    pub id: FunctionId,
    /// Where its captured values are; `None` for a function in a header.
    pub captures: Option<Place>,
}

pub(crate) struct Call {
    pub callee: Callee,
    pub arguments: Vec<Node>,
    /// The arguments from this position on are constants.
    pub constant_from: usize,
    /// What a native function has made of those constants.
    pub prepared: OnceLock<Arc<dyn Any + Send + Sync>>,
}

pub(crate) enum Callee {
    Known(FunctionRef),
    /// The running function, as the last thing that it does.
    Tail,
    Computed(Node),
}

pub(crate) struct Member {
    /// `None` for `(objects)`, whose fields are spread.
    pub key: Option<(Name, Option<Vec<Member>>)>,
    pub value: Node,
    pub condition: Option<Node>,
}

/// The name in a key or a selector.
pub(crate) enum Name {
    Fixed(Key),
    Computed { namespace: Option<Box<Node>>, local: Box<Node> },
}

pub(crate) struct Cast {
    pub value: Node,
    pub target: Type,
    pub schema: Option<Node>,
}

/// Selectors in a row. Once one finds nothing, the rest are skipped.
pub(crate) struct Selection {
    pub target: Node,
    pub steps: Vec<Step>,
    pub presence: Presence,
}

pub(crate) enum Step {
    Named(Axis, Name),
    /// The step, applied at every depth.
    Descendant(Box<Step>),
    Descendants,
    Attributes,
    Namespace,
    Metadata(Option<Node>),
    Dynamic(Node),
    /// A function of a value and its index or key.
    Filter(Node),
}

impl Step {
    /// The name in `.name` or `.*name`, if it is fixed and has no namespace.
    #[inline]
    pub fn plain_name(&self, wanted: Axis) -> Option<&Text> {
        match self {
            Step::Named(axis, Name::Fixed(key)) if *axis == wanted && key.is_simple() => Some(key.name()),
            _ => None,
        }
    }
}

pub(crate) struct Case {
    pub pattern: Pattern,
    /// The first of the slots that the pattern's parts go to.
    pub slot: usize,
    pub body: Node,
}

pub(crate) enum Pattern {
    Else,
    Literal(Node),
    Is(Type),
    Matches(Node),
    If(Node),
    EmptyArray,
    EmptyObject,
    ArrayHead,
    ObjectHead,
}

/// The condition and the body are functions of a value and its position.
pub(crate) struct UpdateCase {
    pub path: Vec<Step>,
    pub upsert: bool,
    pub condition: Option<Node>,
    pub body: Node,
}
