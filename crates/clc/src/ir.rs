//! A program as a typed tree, which the parser builds and the back ends read.
//!
//! Names are resolved to indices into the [`Module`], and every conversion is a node, so a back
//! end needs none of C's rules. Arithmetic on `half` has become arithmetic on `float` between calls
//! of built-in functions: a `half` is only ever moved.

use std::collections::BTreeMap;
use std::rc::Rc;

use anyq_hal::Signature;

pub use crate::builtin::Builtin;
pub use crate::fault::Position;
pub use crate::types::{
    AddressSpace, Member, Qualifiers, RecordType, ScalarType, Type, TypeKind, TypeLayout,
};

/// A whole program.
#[derive(Default)]
pub struct Module {
    /// Its structures and unions.
    pub records: Vec<RecordType>,
    /// Its variables and parameters, of every scope.
    pub variables: Vec<Variable>,
    /// Its functions, and those that define built-in ones.
    pub functions: Vec<Function>,
    /// The overloads of built-in functions that it calls.
    pub builtins: Vec<Builtin>,
    /// Its kernels, in the order of their definitions.
    pub kernels: Vec<Kernel>,
    /// What it defines, in order.
    pub definitions: Vec<Definition>,
}

/// An index into one of the lists of a [`Module`].
#[derive(Clone, Copy)]
pub enum Definition {
    /// A structure or a union.
    Record(usize),
    /// A variable outside any function.
    Variable(usize),
    /// A function.
    Function(usize),
}

/// A variable or a parameter.
pub struct Variable {
    /// Its name, which others may have too.
    pub name: Rc<str>,
    /// Where it is declared.
    pub at: Position,
    /// Its type.
    pub ty: Type,
    /// The memory that it is in.
    pub space: AddressSpace,
    /// Whether it is declared in a function.
    pub in_function: bool,
    /// Its first value.
    pub initial: Option<Expr>,
    /// How many expressions assign to it or to a part of it. Taking its address counts as many.
    pub writes: usize,
}

/// A function.
pub struct Function {
    /// Its name, which its overloads share.
    pub name: Rc<str>,
    /// The type of its result.
    pub result: Type,
    /// The types of its parameters.
    pub params: Vec<Type>,
    /// Whether it must be inlined, or must not.
    pub inline: Option<bool>,
    /// Its definition. Every function that is called has one.
    pub body: Option<Body>,
}

/// The definition of a function.
pub struct Body {
    /// Where it starts.
    pub at: Position,
    /// The variables that hold the arguments.
    pub params: Vec<usize>,
    /// What it does.
    pub statements: Vec<Statement>,
}

/// A function that the host can launch. Other functions may call it too.
pub struct Kernel {
    /// The index of the function.
    pub function: usize,
    /// How it is launched.
    pub signature: Signature,
}

/// A statement.
pub struct Statement {
    /// Where it starts.
    pub at: Position,
    /// What it does.
    pub kind: StatementKind,
}

/// The kinds of statement.
pub enum StatementKind {
    /// Evaluates an expression, if there is one.
    Evaluate(Option<Expr>),
    /// Brings a variable into scope, and initializes a private one.
    Declare(usize),
    /// Statements in a scope of their own.
    Block(Vec<Statement>),
    /// Runs the first branch whose condition holds, or else the last statement.
    If(Vec<Branch>, Option<Box<Statement>>),
    /// Any loop. The first clause of a `for` is before it, in a block that holds only the two.
    Loop(Box<Loop>),
    /// Jumps to a case label in the statement. The value is an `int` or wider.
    Switch(Expr, Box<Statement>),
    /// A statement that can be jumped to.
    Labelled(Vec<(Position, Label)>, Box<Statement>),
    /// Leaves the innermost loop or switch. The parser does not check that there is one.
    Break,
    /// Goes on with the innermost loop, likewise.
    Continue,
    /// Jumps to a label, likewise.
    Goto(Rc<str>),
    /// Leaves the function.
    Return(Option<Expr>),
}

/// An `if` or an `else if`.
pub struct Branch {
    /// Where it starts.
    pub at: Position,
    /// A scalar or a pointer, which holds unless it is zero.
    pub condition: Expr,
    /// What then runs.
    pub body: Statement,
}

/// A `for`, `while` or `do` loop.
pub struct Loop {
    /// As that of a [`Branch`].
    pub condition: Option<Expr>,
    /// Where the condition of a `do` loop is, whose body runs before the first test.
    pub tests_after: Option<Position>,
    /// What is evaluated after each round.
    pub step: Option<Expr>,
    /// What is repeated.
    pub body: Statement,
    /// How many times the source asks to unroll it; 0 for wholly.
    pub unroll: Option<usize>,
}

/// A target of jumps.
pub enum Label {
    /// Of a switch, to whose type the value is yet to be converted.
    Case(i128),
    /// Of a switch that finds no case.
    Default,
    /// Of `goto`.
    Named(Rc<str>),
}

/// An expression.
#[derive(Clone)]
pub struct Expr {
    /// What it does.
    pub node: Rc<ExprKind>,
    /// Its type.
    pub ty: Type,
    /// Its value, if it is an integer constant. It then has no side effect.
    pub value: Option<i128>,
    /// Whether it stands for an object, or for lanes of one, and not yet for the value there.
    pub is_place: bool,
}

/// The kinds of expression.
pub enum ExprKind {
    /// The [`value`](Expr::value) of the expression.
    Integer,
    /// A floating-point constant that the type holds exactly.
    Real(f64),
    /// An array of these bytes and a NUL.
    Text(Vec<u8>),
    /// The variable with this index.
    Variable(usize),
    /// Parentheses, which are kept so that operators can be printed in the order given.
    Parenthesized(Expr),
    /// The pointer to the first element of an array.
    Decay(Expr),
    /// One of C's usual arithmetic conversions of a scalar.
    Promote(Expr),
    /// Any other conversion between scalars and pointers, or between vectors of integers, or to `void`.
    Cast(Expr),
    /// A vector with this in every lane.
    Splat(Expr),
    /// A vector of these scalars and vectors.
    Join(Vec<Expr>),
    /// An array, structure or union with these elements or members, by index. The rest is zero.
    Aggregate(BTreeMap<usize, Expr>),
    /// An object with this first value, which lives to the end of its block.
    Object(Expr),
    /// `&`.
    Address(Expr),
    /// `*`.
    Dereference(Expr),
    /// `a[b]`, with a pointer and an integer in either order.
    Index(Expr, Expr),
    /// The member with this index.
    Member(Expr, usize),
    /// One lane of a vector.
    Lane(Expr, Expr),
    /// Several lanes of a vector. One of three lanes has a hidden fourth.
    Swizzle(Expr, Vec<u8>),
    /// An operator before its operand.
    Prefix(Prefix, Expr),
    /// An operator between operands of one type, but that a pointer may meet an integer, a scalar
    /// is shifted by any integer, and `&&` and `||` take any scalars. A shift's count is taken
    /// modulo the width. On vectors, true is -1 and both operands are always evaluated.
    Binary(Operator, Expr, Expr),
    /// `a ? b : c`. A vector chooses each lane by its top bit.
    Choose(Expr, Expr, Expr),
    /// The comma operator.
    Sequence(Vec<Expr>),
    /// Stores the second in the first.
    Assign(Expr, Expr),
    /// A compound assignment, an increment or a decrement.
    Update(CompoundAssignment),
    /// Within [`CompoundAssignment::new`], the value of the target.
    Old,
    /// Within [`CompoundAssignment::new`], the value of the operand.
    Operand,
    /// A call of the function with this index.
    Call(usize, Vec<Expr>),
    /// A call of the built-in function with this index.
    Builtin(usize, Vec<Expr>),
    /// `printf`, and the arguments that its format does not use.
    Print(Vec<PrintfPiece>, Vec<Expr>),
}

/// `target operator= operand`, which evaluates each of the two once.
pub struct CompoundAssignment {
    /// What is changed.
    pub target: Expr,
    /// The operator that `new` applies.
    pub operator: Operator,
    /// The right-hand side.
    pub operand: Expr,
    /// What is stored, in terms of [`ExprKind::Old`] and [`ExprKind::Operand`].
    pub new: Expr,
    /// Whether it is `++` or `--` after its target, and so gives the old value.
    pub gives_old: bool,
}

/// A part of what `printf` writes.
pub enum PrintfPiece {
    /// These bytes.
    Text(Vec<u8>),
    /// A value, or the lanes of one with commas between them.
    Value {
        /// C's conversion for one lane, such as `%5lld`.
        format: String,
        /// What a lane is converted to first; nothing for a string or a pointer.
        scalar: Option<ScalarType>,
        /// The argument.
        value: Expr,
    },
}

/// An operator with one operand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Prefix {
    /// `+`.
    Plus,
    /// `-`.
    Minus,
    /// `~`.
    Complement,
    /// `!`.
    Not,
}

impl Prefix {
    /// How C writes it.
    pub fn symbol(self) -> &'static str {
        ["+", "-", "~", "!"][self as usize]
    }
}

macro_rules! operators {
    ($($name:ident $symbol:literal $precedence:literal,)*) => {
        /// An operator with two operands.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Operator {
            $(#[doc = concat!("`", $symbol, "`.")] $name,)*
        }

        impl Operator {
            /// The one that C writes so.
            pub fn from_symbol(symbol: &str) -> Option<Self> {
                match symbol {
                    $($symbol => Some(Self::$name),)*
                    _ => None,
                }
            }

            /// How C writes it.
            pub fn symbol(self) -> &'static str {
                [$($symbol),*][self as usize]
            }

            /// How tightly it binds, from 1 to 10.
            pub fn precedence(self) -> u8 {
                [$($precedence),*][self as usize]
            }
        }
    };
}

operators! {
    LogicalOr "||" 1, LogicalAnd "&&" 2, Or "|" 3, Xor "^" 4, And "&" 5,
    Equal "==" 6, Unequal "!=" 6, Less "<" 7, Greater ">" 7, AtMost "<=" 7, AtLeast ">=" 7,
    ShiftLeft "<<" 8, ShiftRight ">>" 8, Add "+" 9, Subtract "-" 9,
    Multiply "*" 10, Divide "/" 10, Remainder "%" 10,
}

impl Operator {
    /// Whether it is `&&` or `||`.
    pub fn is_logical(self) -> bool {
        self.precedence() <= 2
    }

    /// Whether it is one of the six comparisons.
    pub fn compares(self) -> bool {
        matches!(self.precedence(), 6 | 7)
    }

    /// Whether it is `<<` or `>>`.
    pub fn shifts(self) -> bool {
        self.precedence() == 8
    }
}

impl Expr {
    /// The node inside any parentheses.
    pub fn bare(&self) -> &ExprKind {
        match &*self.node {
            ExprKind::Parenthesized(inner) => inner.bare(),
            node => node,
        }
    }
}

impl Module {
    /// Whether `expr` names a `volatile` object. Its own type loses its qualifiers when it is read.
    pub fn is_volatile(&self, expr: &Expr) -> bool {
        let points_to_volatile =
            |it: &Expr| it.ty.pointee().is_some_and(|to| to.qualifiers.volatile);
        match expr.bare() {
            ExprKind::Variable(index) => self.variables[*index].ty.qualifiers.volatile,
            ExprKind::Dereference(pointer) => points_to_volatile(pointer),
            ExprKind::Index(a, b) => points_to_volatile(a) || points_to_volatile(b),
            ExprKind::Member(whole, index) => {
                let TypeKind::Record(record, _) = whole.ty.shape else { unreachable!("no record") };
                let member = &self.records[record].members[*index];
                whole.ty.qualifiers.volatile || member.ty.qualifiers.volatile
            }
            ExprKind::Lane(whole, _) | ExprKind::Swizzle(whole, _) => whole.ty.qualifiers.volatile,
            _ => false,
        }
    }
}
