//! The formats that are read.

/// The formats that are read.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
pub enum Format {
    /// CSV, TSV and the like.
    #[strum(to_string = "delimited text")]
    Delimited,
    /// A CSV export of Kistler DynoWare.
    #[strum(to_string = "a DynoWare export")]
    DynoWare,
    /// A text export of HBM catman.
    #[strum(to_string = "a catman export")]
    Catman,
    /// A frequency response as CutPro saves it.
    #[strum(to_string = "a CutPro response")]
    CutPro,
    /// NI TDMS.
    #[strum(to_string = "TDMS")]
    Tdms,
    /// A LabVIEW measurement file.
    #[strum(to_string = "LVM")]
    Lvm,
    /// WAV.
    #[strum(to_string = "WAV")]
    Wav,
    /// Universal file format, data set 58 or 58b.
    #[strum(to_string = "UFF")]
    Uff,
    /// Parquet.
    Parquet,
    /// A MATLAB file of level 5, which versions 5 to 7 write.
    #[strum(to_string = "a MATLAB file")]
    Matlab,
    /// HDF5, which MATLAB 7.3 also is.
    #[strum(to_string = "HDF5")]
    Hdf5,
    /// A spreadsheet.
    #[strum(to_string = "a spreadsheet")]
    Workbook,
    /// QIF results of a CMM.
    #[strum(to_string = "QIF")]
    Qif,
    /// The transfer format of Q-DAS: DFQ, or DFD with DFX.
    #[strum(to_string = "a Q-DAS file")]
    Qdas,
    /// An MTConnect document.
    #[strum(to_string = "an MTConnect document")]
    MtConnect,
    /// A log of an MTConnect adapter.
    #[strum(to_string = "an MTConnect log")]
    MtConnectLog,
    /// The JSON of a SINUMERIK Edge.
    #[strum(to_string = "a SINUMERIK Edge capture")]
    SinumerikEdge,
    /// The XML of a SINUMERIK's own trace.
    #[strum(to_string = "a SINUMERIK trace")]
    SinumerikTrace,
    /// Text that a FANUC program printed.
    #[strum(to_string = "DPRNT output")]
    Dprnt,
    /// G-code.
    #[strum(to_string = "an NC program")]
    NcProgram,
}

impl Format {
    /// Whether it holds nothing but signals.
    pub fn is_only_for_signals(self) -> bool {
        use Format::{CutPro, Delimited, Dprnt, NcProgram, Parquet, Qdas, Qif, Uff, Workbook};
        !matches!(
            self,
            Delimited | CutPro | Uff | Parquet | Workbook | Qif | Qdas | Dprnt | NcProgram
        )
    }
}
