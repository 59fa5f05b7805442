//! The functions that have no body: those of datatypes, and those that the prelude cannot define in SAL.

use super::domain::DomainKind;
use super::function::Partial;
use super::value::{Env, Value, Variant};
use super::{Fallible, Lowerer};
use crate::frontend::sal::tree::{Builtin, ConstantDefinition, ConstantId, TypeDefinition};
use crate::ir::Term;

const MAX_EXPONENT: usize = 1 << 16;

impl Lowerer<'_> {
    pub(super) fn primitive(&mut self, id: ConstantId, argument: &Value, env: &Env) -> Fallible<Partial> {
        let constant = &self.tables[id];
        let value = match (&constant.definition, argument) {
            (ConstantDefinition::Constructor(ty, at), _) => {
                let domain = self.named_domain(*ty, env)?;
                let (DomainKind::Datatype(datatype), TypeDefinition::Datatype(constructors)) =
                    (domain.base(), &self.tables[*ty].definition)
                else {
                    return self.refuse("expected a function");
                };
                let single = constructors[*at].fields.len() == 1;
                Some(Variant::of(
                    datatype,
                    *at,
                    if single { Value::Parts([argument.clone()].into()) } else { argument.clone() },
                ))
            }
            (ConstantDefinition::Recognizer(at), Value::Variant(variant)) => Some(variant.is(*at).into()),
            (ConstantDefinition::Accessor { constructor, field }, Value::Variant(variant)) => {
                let value = match &variant.fields[*constructor] {
                    Some(Value::Parts(fields)) => Some(fields[*field].clone()),
                    _ => None,
                };
                return Ok(Partial { value, defined: variant.is(*constructor) });
            }
            (ConstantDefinition::Builtin(builtin), _) => self.builtin(*builtin, &argument.scalars())?.map(Value::from),
            _ => None,
        };
        value.map_or_else(
            || self.refuse(format!("`{}` must be applied by name", constant.name.name)),
            |value| Ok(value.into()),
        )
    }

    fn builtin(&mut self, builtin: Builtin, arguments: &[Term]) -> Fallible<Option<Term>> {
        Ok(Some(match (builtin, arguments) {
            (Builtin::Min, &[a, b]) => a.at_most(b).ite(a, b),
            (Builtin::Max, &[a, b]) => a.at_most(b).ite(b, a),
            (Builtin::Exp, &[base, exponent]) => self.power(base, exponent)?,
            (Builtin::IsInteger, &[number]) => number.is_integer(),
            (Builtin::Temporal(path, modality), _) => Term::temporal(path, modality, arguments),
            _ => return Ok(None),
        }))
    }

    fn power(&mut self, base: Term, exponent: Term) -> Fallible<Term> {
        let Some(exponent) = exponent.as_number().and_then(|n| n.to_usize()).filter(|n| *n <= MAX_EXPONENT) else {
            return self.refuse(format!("the exponent of `exp` must be a constant from 0 to {MAX_EXPONENT}"));
        };
        let mut power = Term::number(1);
        for bit in (0..usize::BITS - exponent.leading_zeros()).rev() {
            power = power * power;
            if exponent >> bit & 1 == 1 {
                power = power * base;
            }
            self.limit_digits(power)?;
        }
        Ok(power)
    }
}
