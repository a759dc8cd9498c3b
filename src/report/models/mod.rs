//! Reports on trained models.
