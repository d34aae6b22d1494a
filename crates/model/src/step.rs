use std::sync::Arc;

use plimsoll_sdk::value::Text;
use plimsoll_sdk::{MediaType, Operation, Place};

use crate::mule3::Action;
use crate::munit::TestStep;
use crate::{
    Async, BatchJob, Cached, ErrorMapping, Expression, FlowId, ForkJoin, QueueStep, RoundRobin, Try, UntilSuccessful,
};

/// One element in the body of a flow.
pub struct Step {
    /// The element's name, such as `db:select`.
    pub element: &'static str,
    /// Where it is written.
    pub place: Place,
    /// What it does.
    pub kind: StepKind,
}

/// What a step does.
pub enum StepKind {
    /// `logger`. Without a message it describes the event.
    Log { level: Level, category: Option<String>, message: Option<Expression> },
    /// `set-payload`.
    SetPayload { value: Expression, output: OutputType },
    /// `set-variable`. The name can be an expression.
    SetVariable { name: Expression, value: Expression, output: OutputType },
    /// `remove-variable`. A literal name may begin or end with `*`.
    RemoveVariable { name: Expression },
    /// `ee:transform`.
    Transform(Transform),
    /// `flow-ref`.
    FlowRef { flow: FlowId, target: Option<Target> },
    /// A `flow-ref` whose name depends on the event.
    DynamicFlowRef { name: Expression, target: Option<Target> },
    /// `choice`: the first route whose condition is true, or else `otherwise`, which may be empty.
    Choice { routes: Vec<Route>, otherwise: Vec<Step> },
    /// `foreach`.
    Foreach(Foreach),
    /// `try`.
    Try(Try),
    /// `until-successful`.
    UntilSuccessful(UntilSuccessful),
    /// `async`.
    Async(Async),
    /// `scatter-gather` or `parallel-foreach`.
    ForkJoin(ForkJoin),
    /// `first-successful`, with its routes.
    FirstSuccessful(Vec<Vec<Step>>),
    /// `round-robin`.
    RoundRobin(RoundRobin),
    /// `ee:cache`.
    Cached(Cached),
    /// `validation:all` or `validation:any`.
    Validate { checks: Vec<Step>, needs_all: bool },
    /// `raise-error`.
    RaiseError { error_type: String, description: Expression },
    /// `parse-template`.
    ParseTemplate { template: Expression, output: OutputType, target: Option<Target> },
    /// A step of the `vm` namespace.
    Queue(QueueStep),
    /// `batch:job`.
    BatchJob(Arc<BatchJob>),
    /// A step of Mule 3, or a Groovy script.
    Mule3(Action),
    /// A connector's operation.
    Invoke(Invocation),
    /// A step of a test, or any step of an app that is under test.
    Test(Box<TestStep>),
}

impl StepKind {
    /// Whether it only changes the event or logs: it is no operation, and holds no other steps.
    pub fn only_computes(&self) -> bool {
        use StepKind::{Log, RemoveVariable, SetPayload, SetVariable, Transform};
        matches!(self, Log { .. } | SetPayload { .. } | SetVariable { .. } | RemoveVariable { .. } | Transform(_))
    }
}

impl Step {
    /// The app's own step, also if that is under test.
    pub fn unwatched(&self) -> &Self {
        match &self.kind {
            StepKind::Test(test) if let TestStep::Watched(_, Some(real)) = &**test => real,
            _ => self,
        }
    }
}

/// The level of a `logger`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Trace,
    Debug,
    Info,
    Warn,
    Error,
}

/// A media type and a character set that override those of a payload.
#[derive(Clone, Debug, Default)]
pub struct OutputType {
    /// `mimeType` or `outputMimeType`.
    pub media_type: Option<MediaType>,
    /// `encoding` or `outputEncoding`.
    pub encoding: Option<String>,
}

/// Scripts that all read the incoming event, and whose results are set together.
#[derive(Default)]
pub struct Transform {
    /// The new payload.
    pub payload: Option<Expression>,
    /// The new attributes.
    pub attributes: Option<Expression>,
    /// The variables to set.
    pub variables: Vec<(Text, Expression)>,
}

/// A variable that takes a step's result, so that the message goes on unchanged.
pub struct Target {
    /// The variable's name.
    pub variable: Text,
    /// `targetValue`, evaluated on the result.
    pub value: Expression,
}

/// A `when` of a `choice`.
pub struct Route {
    /// Whether to take it.
    pub condition: Expression,
    /// Its body.
    pub steps: Vec<Step>,
}

/// A loop over the elements of a collection.
pub struct Foreach {
    /// What to loop over.
    pub collection: Expression,
    /// Whether a Java map is an error, rather than a list of its entries.
    pub refuses_map: bool,
    /// Above 1, each round gets a list of up to this many elements.
    pub batch_size: usize,
    /// The variable that counts rounds from 1.
    pub counter: Text,
    /// The variable that holds the message from before the loop.
    pub root_message: Text,
    /// Its body.
    pub steps: Vec<Step>,
}

/// A call of a connector's operation.
pub struct Invocation {
    /// What to call.
    pub operation: Arc<dyn Operation>,
    /// Its dynamic parameters, indexed by [`plimsoll_sdk::Argument`].
    pub arguments: Vec<Expression>,
    /// The dynamic parameters of the configs that it refers to, as indexes into [`App::config_arguments`](crate::App).
    pub inherited: Vec<usize>,
    /// Stands for what is written in it, so that an edit shows.
    pub signature: u64,
    /// The indexes of the arguments that don't make it another call.
    pub incidental: Vec<usize>,
    /// The first that fits an error gives it another type.
    pub error_mappings: Vec<ErrorMapping>,
    /// Applied to the result's payload.
    pub output: OutputType,
    /// Where the result goes, if not into the message.
    pub target: Option<Target>,
}

impl Invocation {
    /// A call with nothing but its own arguments.
    pub fn new(operation: Arc<dyn Operation>, arguments: Vec<Expression>) -> Self {
        let (inherited, signature, incidental, error_mappings) = Default::default();
        Self {
            operation,
            arguments,
            inherited,
            signature,
            incidental,
            error_mappings,
            output: OutputType::default(),
            target: None,
        }
    }
}
