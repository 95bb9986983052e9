//! A list that grows at one end under readers, and frees nothing until it is dropped.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ops::Deref;
use std::{iter, ptr};

use crate::sync::AtomicPtr;
use crate::sync::Ordering::{Acquire, Relaxed, Release};

/// A value joins in two steps: [`Link::attach`] picks one among racing threads, and
/// [`Link::advance`] makes it the newest.
pub(super) struct Chain<T> {
    /// Never null.
    newest: AtomicPtr<Node<T>>,
    /// The values are shared and may be dropped by another thread, as in an `Arc`.
    owns: PhantomData<std::sync::Arc<T>>,
}

struct Node<T> {
    value: T,
    older: *mut Node<T>,
    next: AtomicPtr<Node<T>>,
}

impl<T> Node<T> {
    fn leak(value: T, older: *mut Self) -> *mut Self {
        let next = AtomicPtr::new(ptr::null_mut());
        Box::into_raw(Box::new(Self { value, older, next }))
    }
}

/// One value of a chain.
pub(super) struct Link<'a, T> {
    chain: &'a Chain<T>,
    /// A node of `chain`, whose making happened before this link's.
    node: *mut Node<T>,
}

impl<T> Chain<T> {
    pub(super) fn new(first: T) -> Self {
        Self {
            newest: AtomicPtr::new(Node::leak(first, ptr::null_mut())),
            owns: PhantomData,
        }
    }

    #[inline(always)]
    pub(super) fn newest(&self) -> Link<'_, T> {
        // Acquire pairs with the Release in `advance`, so the node is seen whole.
        let node = self.newest.load(Acquire);
        Link { chain: self, node }
    }
}

impl<'a, T> Link<'a, T> {
    #[inline(always)]
    fn node(&self) -> &'a Node<T> {
        // SAFETY: a chain's nodes live as long as it does, and only their atomics change.
        unsafe { &*self.node }
    }

    #[inline(always)]
    fn to(&self, node: *mut Node<T>) -> Option<Self> {
        let chain = self.chain;
        (!node.is_null()).then_some(Self { chain, node })
    }

    /// This value, then each older one.
    #[inline(always)]
    pub(super) fn and_older(&self) -> impl Iterator<Item = &'a T> + use<'a, T> {
        iter::successors(Some(self.clone()), |link| link.to(link.node().older))
            .map(|link| &link.node().value)
    }

    #[inline(always)]
    pub(super) fn is_newest(&self) -> bool {
        self.chain.newest.load(Relaxed) == self.node
    }

    /// The value attached after this one.
    pub(super) fn next(&self) -> Option<Self> {
        // Acquire pairs with the Release in `attach`, so the node is seen whole.
        self.to(self.node().next.load(Acquire))
    }

    /// Attaches `value` after this one, or drops it if another thread was first.
    pub(super) fn attach(&self, value: T) -> Option<Self> {
        let node = Node::leak(value, self.node);
        let next = &self.node().next;
        // Release pairs with the Acquire in `next`.
        if (next.compare_exchange(ptr::null_mut(), node, Release, Relaxed)).is_ok() {
            return self.to(node);
        }
        // SAFETY: the node came from a `Box`, and no other thread has seen it.
        drop(unsafe { Box::from_raw(node) });
        None
    }

    /// If this value is the newest and has one attached, makes that the newest.
    pub(super) fn advance(&self) {
        if let Some(next) = self.next() {
            // Release pairs with the Acquire in `newest`. A failure means that it is done already.
            let _ = (self.chain.newest).compare_exchange(self.node, next.node, Release, Relaxed);
        }
    }
}

impl<T> Clone for Link<'_, T> {
    fn clone(&self) -> Self {
        Self { ..*self }
    }
}

impl<T> Deref for Link<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.node().value
    }
}

impl<T> Drop for Chain<T> {
    fn drop(&mut self) {
        let last = iter::successors(Some(self.newest()), Link::next).last();
        let mut node = last.map_or(ptr::null_mut(), |link| link.node);
        while !node.is_null() {
            // SAFETY: `&mut self` shows that no link is left, and each node is reached once.
            node = unsafe { Box::from_raw(node) }.older;
        }
    }
}
