//! One document model, shown as terminal text or as a self-contained page.
