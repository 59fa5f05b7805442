//! Convex polyhedra as their generators, cut by one constraint at a time (Chernikova's method).
//!
//! Coordinates are homogeneous: position 0 is positive in a vertex, and zero in a direction. The generators describe
//! the closure. A strict constraint is a mark that says that the face on which it is tight does not belong.

use std::cmp::Ordering;

use num_integer::Integer;
use smallvec::SmallVec;

use crate::ir::Number;

/// The number of vertices can be exponential in that of the dimensions.
const MOST_RAYS: usize = 1500;
const MARK_WORDS: usize = 4;

pub(super) type Vector = SmallVec<[i64; 16]>;

/// The numbers outgrew a machine word, or there are too many generators or constraints.
#[derive(Debug)]
pub(super) struct TooComplex;

/// How the product of a constraint's vector with a point compares with zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Sign {
    Zero,
    NotNegative,
    Positive,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Constraint(pub Vector, pub Sign);

/// The least upper bound of a linear form. Of two at one value, the one that is not reached is the smaller.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Bound {
    pub value: Number,
    pub reached: bool,
}

/// A set of the constraints added so far.
#[derive(Clone, Copy, Default, PartialEq)]
struct Marks([u64; MARK_WORDS]);

impl Marks {
    fn and(self, other: Marks) -> Marks {
        Marks(std::array::from_fn(|at| self.0[at] & other.0[at]))
    }

    fn or(self, other: Marks) -> Marks {
        Marks(std::array::from_fn(|at| self.0[at] | other.0[at]))
    }
}

#[derive(Clone)]
struct Ray {
    vector: Vector,
    tight: Marks,
}

#[derive(Clone, Default)]
pub(super) struct Polyhedron {
    lines: Vec<Vector>,
    rays: Vec<Ray>,
    strict: Marks,
    every_mark: Marks,
    marks: usize,
}

pub(super) fn unit(size: usize, position: usize) -> Vector {
    (0..size).map(|at| i64::from(at == position)).collect()
}

pub(super) fn negated(vector: &[i64]) -> Vector {
    vector.iter().map(|entry| -entry).collect()
}

/// Entries stay below 2^56, so this cannot overflow.
pub(super) fn dot(left: &[i64], right: &[i64]) -> i128 {
    left.iter().zip(right).map(|(a, b)| i128::from(*a) * i128::from(*b)).sum()
}

/// The entries over their greatest common divisor.
pub(super) fn reduced(entries: impl Iterator<Item = i128>) -> Result<Vector, TooComplex> {
    let mut wide: SmallVec<[i128; 16]> = entries.collect();
    let fits = |entry: &i128| entry.unsigned_abs() < 1 << 56;
    // Wide division is slow, so it is kept for large delays.
    if !wide.iter().all(fits) {
        let divisor = wide.iter().fold(0, |gcd: i128, entry| gcd.gcd(entry));
        wide.iter_mut().for_each(|entry| *entry /= divisor);
    }
    let entries = wide.into_iter().map(|entry| fits(&entry).then_some(entry as i64));
    let mut vector = entries.collect::<Option<Vector>>().ok_or(TooComplex)?;
    let divisor = vector.iter().fold(0, |gcd: i64, entry| if gcd == 1 || *entry == 0 { gcd } else { gcd.gcd(entry) });
    if divisor > 1 {
        vector.iter_mut().for_each(|entry| *entry /= divisor);
    }
    Ok(vector)
}

/// A positive multiple of `vector` plus a multiple of `pivot`, on which a form with these two products is zero.
pub(super) fn cancel(vector: &[i64], product: i128, pivot: &[i64], pivot_product: i128) -> Result<Vector, TooComplex> {
    let narrow = |factor: i128| i64::try_from(factor).map_err(|_| TooComplex);
    let (own, other) = (narrow(pivot_product.abs())?, narrow(-product * pivot_product.signum())?);
    reduced(
        vector.iter().zip(pivot).map(|(a, b)| i128::from(own) * i128::from(*a) + i128::from(other) * i128::from(*b)),
    )
}

impl Polyhedron {
    /// All vectors of this size, with no homogeneous coordinate.
    pub fn space(size: usize) -> Polyhedron {
        Polyhedron { lines: (0..size).map(|at| unit(size, at)).collect(), ..Polyhedron::default() }
    }

    /// All points.
    pub fn universe(size: usize) -> Result<Polyhedron, TooComplex> {
        let mut universe = Polyhedron::space(size);
        universe.cut(&Constraint(unit(size, 0), Sign::Positive))?;
        Ok(universe)
    }

    pub fn lines(&self) -> &[Vector] {
        &self.lines
    }

    pub fn rays(&self) -> impl Iterator<Item = &Vector> {
        self.rays.iter().map(|ray| &ray.vector)
    }

    pub fn is_empty(&self) -> bool {
        self.is_excluded(self.rays.iter())
    }

    /// Whether a strict constraint is tight on the whole face that these rays span.
    fn is_excluded<'a>(&self, face: impl Iterator<Item = &'a Ray>) -> bool {
        face.fold(self.strict, |marks, ray| marks.and(ray.tight)) != Marks::default()
    }

    pub fn entails(&self, Constraint(vector, sign): &Constraint) -> bool {
        let product = |ray: &Ray| dot(vector, &ray.vector);
        self.lines.iter().all(|line| dot(vector, line) == 0)
            && self.rays.iter().all(|ray| if *sign == Sign::Zero { product(ray) == 0 } else { product(ray) >= 0 })
            && (*sign != Sign::Positive || self.is_excluded(self.rays.iter().filter(|ray| product(ray) == 0)))
    }

    /// Of a polyhedron that is not empty. The form has no constant.
    pub fn upper_bound(&self, form: &[i64]) -> Option<Bound> {
        if self.lines.iter().any(|line| dot(form, line) != 0) {
            return None;
        }
        let (mut best, mut flat): (Option<(i128, i128, Marks)>, Marks) = (None, self.strict);
        for ray in &self.rays {
            let (product, scale) = (dot(form, &ray.vector), i128::from(ray.vector[0]));
            match (scale, product.cmp(&0), &mut best) {
                (0, Ordering::Greater, _) => return None,
                (0, Ordering::Equal, _) => flat = flat.and(ray.tight),
                (0, Ordering::Less, _) => {}
                (_, _, None) => best = Some((product, scale, ray.tight)),
                (_, _, Some(best)) => match product.checked_mul(best.1)?.cmp(&best.0.checked_mul(scale)?) {
                    Ordering::Greater => *best = (product, scale, ray.tight),
                    Ordering::Equal => best.2 = best.2.and(ray.tight),
                    Ordering::Less => {}
                },
            }
        }
        let (product, scale, tight) = best?;
        Some(Bound { value: Number::from(product) / Number::from(scale), reached: tight.and(flat) == Marks::default() })
    }

    /// Whether the constraint removed anything.
    pub fn cut(&mut self, constraint: &Constraint) -> Result<bool, TooComplex> {
        if self.entails(constraint) {
            return Ok(false);
        }
        let Constraint(vector, sign) = constraint;
        let mut mark = Marks::default();
        if *sign != Sign::Zero {
            *mark.0.get_mut(self.marks / 64).ok_or(TooComplex)? = 1 << (self.marks % 64);
            self.marks += 1;
        }
        match self.lines.iter().position(|line| dot(vector, line) != 0) {
            Some(at) => self.cut_line(at, constraint, mark)?,
            None => self.cut_rays(constraint, mark)?,
        }
        self.every_mark = self.every_mark.or(mark);
        if *sign == Sign::Positive {
            self.strict = self.strict.or(mark);
        }
        Ok(true)
    }

    /// Slides every other generator along the line onto the constraint's plane, and keeps half of the line.
    fn cut_line(&mut self, at: usize, Constraint(vector, sign): &Constraint, mark: Marks) -> Result<(), TooComplex> {
        let line = self.lines.remove(at);
        let slope = dot(vector, &line);
        for other in self.lines.iter_mut().chain(self.rays.iter_mut().map(|ray| &mut ray.vector)) {
            let product = dot(vector, other);
            if product != 0 {
                *other = cancel(other, product, &line, slope)?;
            }
        }
        self.rays.iter_mut().for_each(|ray| ray.tight = ray.tight.or(mark));
        if *sign != Sign::Zero {
            self.rays.push(Ray { vector: if slope > 0 { line } else { negated(&line) }, tight: self.every_mark });
        }
        Ok(())
    }

    /// Puts a new ray where each edge crosses the constraint's plane.
    fn cut_rays(&mut self, Constraint(vector, sign): &Constraint, mark: Marks) -> Result<(), TooComplex> {
        let products: Vec<i128> = self.rays.iter().map(|ray| dot(vector, &ray.vector)).collect();
        let side = |wanted: i128| products.iter().enumerate().filter(move |(_, product)| product.signum() == wanted);
        let mut crossings = Vec::new();
        for ((inside, above), (outside, below)) in side(1).flat_map(|inside| side(-1).map(move |other| (inside, other)))
        {
            let (inside, outside) = (&self.rays[inside], &self.rays[outside]);
            let shared = inside.tight.and(outside.tight);
            if self.rays.iter().filter(|ray| ray.tight.and(shared) == shared).nth(2).is_none() {
                let vector = cancel(&outside.vector, *below, &inside.vector, *above)?;
                crossings.push(Ray { vector, tight: shared.or(mark) });
            }
        }
        let mut products = products.into_iter();
        self.rays.retain_mut(|ray| match products.next().unwrap_or(0) {
            0 => {
                ray.tight = ray.tight.or(mark);
                true
            }
            product => product > 0 && *sign != Sign::Zero,
        });
        self.rays.extend(crossings);
        if self.rays.len() > MOST_RAYS { Err(TooComplex) } else { Ok(()) }
    }

    /// The same polyhedron among vectors of a larger size, unconstrained in the new positions.
    pub fn embedded(&self, old_size: usize, size: usize) -> Polyhedron {
        let mut wider = self.clone();
        let vectors = wider.lines.iter_mut().chain(wider.rays.iter_mut().map(|ray| &mut ray.vector));
        vectors.for_each(|vector| vector.resize(size, 0));
        wider.lines.extend((old_size..size).map(|at| unit(size, at)));
        wider
    }

    /// The image under a matrix, plus any multiples of `lines`. Its generators are not minimal, so it cannot be cut.
    pub fn image(&self, rows: &[Vector], lines: impl Iterator<Item = Vector>) -> Result<Polyhedron, TooComplex> {
        let apply = |vector: &Vector| reduced(rows.iter().map(|row| dot(row, vector)));
        let mut image = Polyhedron { lines: lines.collect(), strict: self.strict, ..Polyhedron::default() };
        for line in &self.lines {
            image.lines.extend(Some(apply(line)?).filter(|line| line.iter().any(|entry| *entry != 0)));
        }
        for ray in &self.rays {
            image.rays.push(Ray { vector: apply(&ray.vector)?, tight: ray.tight });
        }
        Ok(image)
    }

    /// The constraints of the closed convex hull, as generators: its lines are equalities, and its rays facets.
    pub fn hull_dual(parts: &[&Polyhedron], size: usize, with_facets: bool) -> Result<Polyhedron, TooComplex> {
        let mut dual = Polyhedron::space(size);
        let lines = parts.iter().flat_map(|part| &part.lines).map(|line| Constraint(line.clone(), Sign::Zero));
        let sign = if with_facets { Sign::NotNegative } else { Sign::Zero };
        for generator in lines.chain(parts.iter().flat_map(|part| part.rays()).map(|ray| Constraint(ray.clone(), sign)))
        {
            dual.cut(&generator)?;
        }
        Ok(dual)
    }
}
