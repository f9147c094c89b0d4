//! OpenCL C's types: their layout, their conversions and their names in both languages.

use std::fmt;
use std::rc::Rc;

use anyq_hal::NumberClass;

/// The type of a number, or of a vector's lanes, in order of rank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scalar {
    Bool,
    Char,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    Half,
    Float,
    Double,
}

/// Each scalar with its names in OpenCL C and in the prelude, and its size. C++ leaves the sign of
/// `char` and the size of `long` to the host, so neither name is used.
const SCALARS: [(Scalar, &str, &str, usize); 12] = [
    (Scalar::Bool, "bool", "bool", 1),
    (Scalar::Char, "char", "schar", 1),
    (Scalar::UChar, "uchar", "uchar", 1),
    (Scalar::Short, "short", "short", 2),
    (Scalar::UShort, "ushort", "ushort", 2),
    (Scalar::Int, "int", "int", 4),
    (Scalar::UInt, "uint", "uint", 4),
    (Scalar::Long, "long", "slong", 8),
    (Scalar::ULong, "ulong", "ulong", 8),
    (Scalar::Half, "half", "half", 2),
    (Scalar::Float, "float", "float", 4),
    (Scalar::Double, "double", "double", 8),
];

/// The lengths of vectors.
pub const LANES: [u8; 5] = [2, 3, 4, 8, 16];

impl Scalar {
    pub fn named(name: &str) -> Option<Self> {
        SCALARS.iter().find(|row| row.1 == name).map(|row| row.0)
    }

    pub fn name(self) -> &'static str {
        SCALARS[self as usize].1
    }

    pub fn size(self) -> usize {
        SCALARS[self as usize].3
    }

    pub fn is_integer(self) -> bool {
        self < Self::Half
    }

    pub fn class(self) -> NumberClass {
        match self {
            Self::Char | Self::Short | Self::Int | Self::Long => NumberClass::Signed,
            Self::Half | Self::Float | Self::Double => NumberClass::Float,
            _ => NumberClass::Unsigned,
        }
    }

    /// The integer type of `size` bytes, which is at most 8.
    pub fn integer(size: usize, signed: bool) -> Self {
        SCALARS[1 + 2 * size.min(8).ilog2() as usize + usize::from(!signed)].0
    }

    /// The type that arithmetic on the two is done in.
    pub fn common(self, other: Self) -> Self {
        self.max(other).max(Self::Int)
    }

    /// `value` converted to this integer type.
    pub fn wrap(self, value: i128) -> i128 {
        let unused = 128 - 8 * self.size();
        match self.class() {
            _ if self == Self::Bool => i128::from(value != 0),
            NumberClass::Signed => value << unused >> unused,
            _ => ((value as u128) << unused >> unused) as i128,
        }
    }
}

/// Its name in the prelude.
impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(SCALARS[*self as usize].2)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Space {
    Private,
    Global,
    Constant,
    Local,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Qualifiers {
    pub constant: bool,
    pub volatile: bool,
    pub restrict: bool,
    pub space: Option<Space>,
}

#[derive(Clone, Debug)]
pub enum Shape {
    Void,
    /// A scalar has one lane.
    Number(Scalar, u8),
    Pointer(Rc<Type>),
    Array(Rc<Type>, Option<usize>),
    /// The index of a [`Record`], and its tag.
    Record(usize, Rc<str>),
}

/// A type. Two are equal if they differ at most in qualifiers and alignment.
#[derive(Clone, Debug)]
pub struct Type {
    pub shape: Shape,
    /// Those of an array are those of its elements.
    pub qualifiers: Qualifiers,
    /// The alignment that an attribute asks for, or 0.
    pub aligned: usize,
}

impl PartialEq for Type {
    fn eq(&self, other: &Self) -> bool {
        match (&self.shape, &other.shape) {
            (Shape::Void, Shape::Void) => true,
            (Shape::Number(a, m), Shape::Number(b, n)) => (a, m) == (b, n),
            (Shape::Pointer(a), Shape::Pointer(b)) => a == b,
            (Shape::Array(a, m), Shape::Array(b, n)) => (a, m) == (b, n),
            (Shape::Record(a, _), Shape::Record(b, _)) => a == b,
            _ => false,
        }
    }
}

impl From<Shape> for Type {
    fn from(shape: Shape) -> Self {
        let qualifiers = match &shape {
            Shape::Array(element, _) => element.qualifiers,
            _ => Qualifiers::default(),
        };
        Self { shape, qualifiers, aligned: 0 }
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Self::vector(scalar, 1)
    }
}

impl Type {
    pub fn vector(scalar: Scalar, lanes: u8) -> Self {
        Shape::Number(scalar, lanes).into()
    }

    /// The scalar or vector type called `name`.
    pub fn named(name: &str) -> Option<Self> {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let scalar = Scalar::named(stem)?;
        match &name[stem.len()..] {
            "" => Some(scalar.into()),
            _ if scalar == Scalar::Bool => None,
            digits => {
                let lanes = LANES.into_iter().find(|lanes| lanes.to_string() == digits)?;
                Some(Self::vector(scalar, lanes))
            }
        }
    }

    pub fn pointer(self) -> Self {
        Shape::Pointer(self.into()).into()
    }

    pub fn array(self, length: Option<usize>) -> Self {
        Shape::Array(self.into(), length).into()
    }

    /// The same type with `change` made to its qualifiers.
    pub fn requalify(&self, change: &impl Fn(&mut Qualifiers)) -> Self {
        let mut changed = self.clone();
        change(&mut changed.qualifiers);
        if let Shape::Array(element, _) = &mut changed.shape {
            *element = element.requalify(change).into();
        }
        changed
    }

    /// The same type with `more` qualifiers.
    pub fn qualify(&self, more: Qualifiers) -> Self {
        self.requalify(&|own| {
            own.constant |= more.constant;
            own.volatile |= more.volatile;
            own.restrict |= more.restrict;
            own.space = more.space.or(own.space);
        })
    }

    pub fn writable(&self) -> Self {
        self.requalify(&|own| own.constant = false)
    }

    pub fn unqualified(&self) -> Self {
        self.requalify(&|own| *own = Qualifiers::default())
    }

    pub fn number(&self) -> Option<(Scalar, u8)> {
        if let Shape::Number(scalar, lanes) = self.shape { Some((scalar, lanes)) } else { None }
    }

    pub fn scalar(&self) -> Option<Scalar> {
        self.number().filter(|number| number.1 == 1).map(|number| number.0)
    }

    pub fn as_vector(&self) -> Option<(Scalar, u8)> {
        self.number().filter(|number| number.1 > 1)
    }

    pub fn pointee(&self) -> Option<&Self> {
        if let Shape::Pointer(pointee) = &self.shape { Some(pointee) } else { None }
    }

    pub fn is_integer(&self) -> bool {
        self.scalar().is_some_and(Scalar::is_integer)
    }

    pub fn is_void(&self) -> bool {
        matches!(self.shape, Shape::Void)
    }

    pub fn is_array(&self) -> bool {
        matches!(self.shape, Shape::Array(..))
    }

    /// What is left when all array dimensions are taken off.
    pub fn innermost(&self) -> &Self {
        if let Shape::Array(element, _) = &self.shape { element.innermost() } else { self }
    }

    /// How many pointers and arrays it is made of.
    pub fn depth(&self) -> usize {
        match &self.shape {
            Shape::Pointer(inner) | Shape::Array(inner, _) => 1 + inner.depth(),
            _ => 0,
        }
    }

    /// Its size and alignment, unless it is incomplete or beyond any memory.
    pub fn layout(&self, records: &[Record]) -> Option<Layout> {
        let natural = |size| Layout { size, align: size };
        let Layout { size, align } = match &self.shape {
            Shape::Void => return None,
            Shape::Number(scalar, lanes) => {
                natural(scalar.size() * usize::from(*lanes).next_power_of_two())
            }
            Shape::Pointer(_) => natural(8),
            Shape::Array(element, length) => {
                let Layout { size, align } = element.layout(records)?;
                Layout { size: size.checked_mul((*length)?)?, align }
            }
            Shape::Record(index, _) => records[*index].layout?,
        };
        (size as u64 <= 1 << 40).then_some(Layout { size, align: align.max(self.aligned) })
    }

    /// Its name in OpenCL C, for messages.
    pub fn name(&self) -> String {
        match &self.shape {
            Shape::Void => "void".into(),
            Shape::Number(scalar, 1) => scalar.name().into(),
            Shape::Number(scalar, lanes) => format!("{}{lanes}", scalar.name()),
            Shape::Pointer(to) if to.qualifiers.constant => format!("const {} *", to.name()),
            Shape::Pointer(to) => format!("{} *", to.name()),
            Shape::Array(element, _) => format!("{}[]", element.name()),
            Shape::Record(_, tag) => tag.to_string(),
        }
    }
}

/// Its name in C++, after which a declared name can follow as it is.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Qualifiers { constant, volatile, restrict, .. } = self.qualifiers;
        match &self.shape {
            Shape::Void => write!(f, "void")?,
            Shape::Number(scalar, 1) => write!(f, "{scalar}")?,
            Shape::Number(scalar, lanes) => write!(f, "vec<{scalar}, {lanes}>")?,
            Shape::Pointer(to) => {
                write!(f, "{to}*{}", if restrict { " __restrict__" } else { "" })?
            }
            Shape::Array(element, Some(length)) => return write!(f, "array<{element}, {length}>"),
            Shape::Array(element, None) => return write!(f, "unsized<{element}>"),
            Shape::Record(index, _) => write!(f, "record{index}")?,
        }
        f.write_str(if constant { " const" } else { "" })?;
        f.write_str(if volatile { " volatile" } else { "" })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub size: usize,
    pub align: usize,
}

/// A structure or a union.
#[derive(Debug, Default)]
pub struct Record {
    pub union: bool,
    pub members: Vec<Member>,
    /// Known once the definition is complete.
    pub layout: Option<Layout>,
    /// How deep its members nest.
    pub depth: usize,
}

#[derive(Debug)]
pub struct Member {
    /// An anonymous structure or union has none.
    pub name: Option<Rc<str>>,
    /// Its name in C++.
    pub spelling: String,
    pub ty: Type,
}
