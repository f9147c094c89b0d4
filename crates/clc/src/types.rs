//! OpenCL C's types: their layout, their conversions and their names.

use std::rc::Rc;

use anyq_hal::NumberClass;

/// The type of a number, or of a vector's lanes, in order of rank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[expect(missing_docs, reason = "the names are OpenCL's")]
pub enum ScalarType {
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

/// Each scalar with its name and its size.
const SCALARS: [(ScalarType, &str, usize); 12] = [
    (ScalarType::Bool, "bool", 1),
    (ScalarType::Char, "char", 1),
    (ScalarType::UChar, "uchar", 1),
    (ScalarType::Short, "short", 2),
    (ScalarType::UShort, "ushort", 2),
    (ScalarType::Int, "int", 4),
    (ScalarType::UInt, "uint", 4),
    (ScalarType::Long, "long", 8),
    (ScalarType::ULong, "ulong", 8),
    (ScalarType::Half, "half", 2),
    (ScalarType::Float, "float", 4),
    (ScalarType::Double, "double", 8),
];

/// The lengths of vectors.
pub const LANES: [u8; 5] = [2, 3, 4, 8, 16];

impl ScalarType {
    pub(crate) fn named(name: &str) -> Option<Self> {
        SCALARS.iter().find(|row| row.1 == name).map(|row| row.0)
    }

    /// Its name in OpenCL C.
    pub fn name(self) -> &'static str {
        SCALARS[self as usize].1
    }

    /// Its bytes.
    pub fn size(self) -> usize {
        SCALARS[self as usize].2
    }

    /// Whether it is `bool` or an integer.
    pub fn is_integer(self) -> bool {
        self < Self::Half
    }

    /// How its bits are read.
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

/// An address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[expect(missing_docs, reason = "the names are OpenCL's")]
pub enum AddressSpace {
    Private,
    Global,
    Constant,
    Local,
}

/// What may be said of any type.
#[derive(Clone, Copy, Debug, Default)]
pub struct Qualifiers {
    /// `const`, which constant memory implies.
    pub constant: bool,
    /// `volatile`.
    pub volatile: bool,
    /// `restrict`.
    pub restrict: bool,
    /// The address space, if one is named.
    pub space: Option<AddressSpace>,
}

/// The kinds of type.
#[derive(Clone, Debug)]
pub enum TypeKind {
    /// `void`.
    Void,
    /// A scalar has one lane.
    Number(ScalarType, u8),
    /// A pointer to this.
    Pointer(Rc<Type>),
    /// Its elements, and their number if that is known.
    Array(Rc<Type>, Option<usize>),
    /// The index of a [`RecordType`], and its tag.
    Record(usize, Rc<str>),
}

/// A type. Two are equal if they differ at most in qualifiers and alignment.
#[derive(Clone, Debug)]
pub struct Type {
    /// What kind it is.
    pub shape: TypeKind,
    /// Those of an array are those of its elements.
    pub qualifiers: Qualifiers,
    /// The alignment that an attribute asks for, or 0.
    pub aligned: usize,
}

impl PartialEq for Type {
    fn eq(&self, other: &Self) -> bool {
        match (&self.shape, &other.shape) {
            (TypeKind::Void, TypeKind::Void) => true,
            (TypeKind::Number(a, m), TypeKind::Number(b, n)) => (a, m) == (b, n),
            (TypeKind::Pointer(a), TypeKind::Pointer(b)) => a == b,
            (TypeKind::Array(a, m), TypeKind::Array(b, n)) => (a, m) == (b, n),
            (TypeKind::Record(a, _), TypeKind::Record(b, _)) => a == b,
            _ => false,
        }
    }
}

impl From<TypeKind> for Type {
    fn from(shape: TypeKind) -> Self {
        let qualifiers = match &shape {
            TypeKind::Array(element, _) => element.qualifiers,
            _ => Qualifiers::default(),
        };
        Self { shape, qualifiers, aligned: 0 }
    }
}

impl From<ScalarType> for Type {
    fn from(scalar: ScalarType) -> Self {
        Self::vector(scalar, 1)
    }
}

impl Type {
    pub(crate) fn vector(scalar: ScalarType, lanes: u8) -> Self {
        TypeKind::Number(scalar, lanes).into()
    }

    /// The scalar or vector type called `name`.
    pub fn named(name: &str) -> Option<Self> {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let scalar = ScalarType::named(stem)?;
        match &name[stem.len()..] {
            "" => Some(scalar.into()),
            _ if scalar == ScalarType::Bool => None,
            digits => {
                let lanes = LANES.into_iter().find(|lanes| lanes.to_string() == digits)?;
                Some(Self::vector(scalar, lanes))
            }
        }
    }

    pub(crate) fn pointer(self) -> Self {
        TypeKind::Pointer(self.into()).into()
    }

    pub(crate) fn array(self, length: Option<usize>) -> Self {
        TypeKind::Array(self.into(), length).into()
    }

    /// The same type with `change` made to its qualifiers.
    pub fn requalify(&self, change: &impl Fn(&mut Qualifiers)) -> Self {
        let mut changed = self.clone();
        change(&mut changed.qualifiers);
        if let TypeKind::Array(element, _) = &mut changed.shape {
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

    pub(crate) fn writable(&self) -> Self {
        self.requalify(&|own| own.constant = false)
    }

    pub(crate) fn unqualified(&self) -> Self {
        self.requalify(&|own| *own = Qualifiers::default())
    }

    /// The type and number of the lanes of a scalar or a vector.
    pub fn number(&self) -> Option<(ScalarType, u8)> {
        if let TypeKind::Number(scalar, lanes) = self.shape { Some((scalar, lanes)) } else { None }
    }

    /// Which scalar it is, if any.
    pub fn scalar(&self) -> Option<ScalarType> {
        self.number().filter(|number| number.1 == 1).map(|number| number.0)
    }

    /// The type and number of a vector's lanes.
    pub fn as_vector(&self) -> Option<(ScalarType, u8)> {
        self.number().filter(|number| number.1 > 1)
    }

    /// What a pointer points to.
    pub fn pointee(&self) -> Option<&Self> {
        if let TypeKind::Pointer(pointee) = &self.shape { Some(pointee) } else { None }
    }

    pub(crate) fn is_integer(&self) -> bool {
        self.scalar().is_some_and(ScalarType::is_integer)
    }

    /// Whether it is `half` or a vector of it.
    pub(crate) fn is_half(&self) -> bool {
        matches!(self.shape, TypeKind::Number(ScalarType::Half, _))
    }

    /// Whether the two are equal, with the same qualifiers at every level but for address spaces.
    pub(crate) fn is_identical(&self, other: &Self) -> bool {
        let flags =
            |Qualifiers { constant, volatile, restrict, .. }| (constant, volatile, restrict);
        flags(self.qualifiers) == flags(other.qualifiers)
            && match (&self.shape, &other.shape) {
                (TypeKind::Pointer(a), TypeKind::Pointer(b)) => a.is_identical(b),
                (TypeKind::Array(a, m), TypeKind::Array(b, n)) => m == n && a.is_identical(b),
                _ => self == other,
            }
    }

    pub(crate) fn is_void(&self) -> bool {
        matches!(self.shape, TypeKind::Void)
    }

    pub(crate) fn is_array(&self) -> bool {
        matches!(self.shape, TypeKind::Array(..))
    }

    /// What is left when all array dimensions are taken off.
    pub fn innermost(&self) -> &Self {
        if let TypeKind::Array(element, _) = &self.shape { element.innermost() } else { self }
    }

    /// How many pointers and arrays it is made of.
    pub fn depth(&self) -> usize {
        match &self.shape {
            TypeKind::Pointer(inner) | TypeKind::Array(inner, _) => 1 + inner.depth(),
            _ => 0,
        }
    }

    /// Its size and alignment, unless it is incomplete or beyond any memory.
    pub fn layout(&self, records: &[RecordType]) -> Option<TypeLayout> {
        let natural = |size| TypeLayout { size, align: size };
        let TypeLayout { size, align } = match &self.shape {
            TypeKind::Void => return None,
            TypeKind::Number(scalar, lanes) => {
                natural(scalar.size() * usize::from(*lanes).next_power_of_two())
            }
            TypeKind::Pointer(_) => natural(8),
            TypeKind::Array(element, length) => {
                let TypeLayout { size, align } = element.layout(records)?;
                TypeLayout { size: size.checked_mul((*length)?)?, align }
            }
            TypeKind::Record(index, _) => records[*index].layout?,
        };
        (size as u64 <= 1 << 40).then_some(TypeLayout { size, align: align.max(self.aligned) })
    }

    /// Its name in OpenCL C, for messages.
    pub fn name(&self) -> String {
        match &self.shape {
            TypeKind::Void => "void".into(),
            TypeKind::Number(scalar, 1) => scalar.name().into(),
            TypeKind::Number(scalar, lanes) => format!("{}{lanes}", scalar.name()),
            TypeKind::Pointer(to) if to.qualifiers.constant => format!("const {} *", to.name()),
            TypeKind::Pointer(to) => format!("{} *", to.name()),
            TypeKind::Array(element, _) => format!("{}[]", element.name()),
            TypeKind::Record(_, tag) => tag.to_string(),
        }
    }
}

/// The memory that a type needs.
#[derive(Clone, Copy, Debug)]
pub struct TypeLayout {
    /// Its bytes.
    pub size: usize,
    /// What its address is a multiple of.
    pub align: usize,
}

/// A structure or a union.
#[derive(Debug, Default)]
pub struct RecordType {
    /// Whether it is a union.
    pub union: bool,
    /// Its members, in order.
    pub members: Vec<Member>,
    /// Known once the definition is complete.
    pub layout: Option<TypeLayout>,
    /// How deep its members nest.
    pub depth: usize,
}

/// A member of a [`RecordType`].
#[derive(Debug)]
pub struct Member {
    /// An anonymous structure or union has none.
    pub name: Option<Rc<str>>,
    /// Its type.
    pub ty: Type,
    /// Whether it goes without its type's natural alignment.
    pub packed: bool,
    /// The alignment that it has.
    pub align: usize,
    /// The bytes of the record before it.
    pub offset: usize,
}
