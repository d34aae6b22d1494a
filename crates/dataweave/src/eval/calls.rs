//! Calling functions, and making values of them.

use std::sync::Arc;

use plimsoll_value::Value;

use super::Frame;
use crate::error::Result;
use crate::program::{Body, Call, Callee, Function, FunctionId, FunctionRef, Node, Overload, Place};
use crate::runtime::limits::{self, MAX_TAIL_CALLS};
use crate::runtime::{Args, Callback, Captures, Context, Values};

impl Context<'_> {
    /// The result, which may be lazy, of a function in a header that has no parameters.
    pub(crate) fn run(&mut self, id: FunctionId) -> Result {
        let program = self.program;
        self.invoke_unchecked(&program.functions[id], &Captures::default(), &mut Values::new())
    }

    /// Calls the overload that takes these arguments.
    #[inline]
    pub(crate) fn invoke(
        &mut self,
        function: &Function,
        captures: &Captures,
        arguments: &mut Values,
        call: Option<&Call>,
    ) -> Result {
        let overload = self.bind_arguments(function, captures, arguments)?;
        self.enter(function, overload, captures, arguments, call)
    }

    /// Calls a function whatever types it declares, unless they must choose between overloads.
    #[inline]
    pub(crate) fn invoke_unchecked(
        &mut self,
        function: &Function,
        captures: &Captures,
        arguments: &mut Values,
    ) -> Result {
        match &function.overloads[..] {
            [only @ Overload { body: Body::Code(_), .. }] if only.parameters.len() == arguments.len() => {
                self.enter(function, only, captures, arguments, None)
            }
            _ => self.invoke(function, captures, arguments, None),
        }
    }

    fn enter<'f>(
        &mut self,
        function: &'f Function,
        mut overload: &'f Overload,
        captures: &Captures,
        slots: &mut Values,
        call: Option<&Call>,
    ) -> Result {
        self.deeper(|cx| {
            let mut copies = limits::CopyGauge::default();
            for _ in 0..=MAX_TAIL_CALLS {
                let code = match &overload.body {
                    Body::Native(native) => {
                        return native(cx, &mut Args::new(slots, call)).and_then(limits::check_depth);
                    }
                    Body::Code(code) => code,
                };
                slots.resize_with(overload.slots, Value::default);
                let mut frame = Frame { slots, captures, tail_call: false };
                let result = cx.eval(code, &mut frame);
                if !frame.tail_call {
                    return result;
                }
                copies.check(slots)?;
                cx.check_memory()?;
                overload = cx.bind_arguments(function, captures, slots)?;
            }
            Err(limits::exceeded(format_args!("`{}` has called itself {MAX_TAIL_CALLS} times in a row", function.name)))
        })
    }

    pub(crate) fn default_argument(&mut self, overload: &Overload, default: &Node, captures: &Captures) -> Result {
        if let Some(constant) = default.constant() {
            return Ok(constant.clone());
        }
        let slots = &mut Values::from_elem(Value::Null, overload.slots);
        self.deeper(|cx| cx.eval(default, &mut Frame { slots, captures, tail_call: false }))
    }

    pub(super) fn call(&mut self, call: &Call, frame: &mut Frame, lazy: bool) -> Result {
        let mut arguments = Values::new();
        let result = match &call.callee {
            Callee::Known(known) => {
                self.arguments(call, frame, &mut arguments)?;
                let program = self.program;
                let captures = self.captures(known.captures, frame);
                self.invoke(&program.functions[known.id], &captures, &mut arguments, Some(call))?
            }
            Callee::Computed(callee) => {
                let callback = self.callback(callee, frame)?;
                self.arguments(call, frame, &mut arguments)?;
                callback.apply(self, &mut arguments, true)?
            }
            Callee::Tail => {
                self.arguments(call, frame, &mut arguments)?;
                (*frame.slots, frame.tail_call) = (arguments, true);
                return Ok(Value::Null);
            }
        };
        self.settle(result, lazy)
    }

    #[inline]
    fn arguments(&mut self, call: &Call, frame: &mut Frame, arguments: &mut Values) -> Result<()> {
        for argument in &call.arguments {
            arguments.push(self.eval(argument, frame)?);
        }
        Ok(())
    }

    pub(super) fn function_value(&mut self, function: FunctionRef, frame: &Frame) -> Result {
        limits::check_depth(
            Callback::compiled(self.program, function.id, self.captures(function.captures, frame)).into(),
        )
    }

    #[inline]
    fn captures(&self, place: Option<Place>, frame: &Frame) -> Captures {
        match place {
            None | Some(Place::Slot(_)) => Captures::default(),
            Some(Place::OwnCaptures) => frame.captures.clone(),
            Some(Place::Captured(index)) => {
                frame.captures.get(index).downcast::<Captures>().cloned().unwrap_or_default()
            }
            Some(Place::Captures(group)) => self.gather(group, frame),
        }
    }

    fn gather(&self, group: usize, frame: &Frame) -> Captures {
        let values = self.program.captures[group].iter().map(|place| match *place {
            Place::Slot(slot) => frame.slots[slot].clone(),
            Place::Captured(index) => frame.captures.get(index).clone(),
            other => Value::Extension(Arc::new(self.captures(Some(other), frame))),
        });
        Captures::new(values.collect())
    }
}
