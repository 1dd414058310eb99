"""The formats of recorded signals, each with its own rate and unit, through their own libraries."""

import io
import re
import shutil
import tempfile
import warnings
from pathlib import Path
from typing import IO

import numpy as np

from ergodica.errors import InputError
from ergodica.io.binary import library
from ergodica.io.files import BYTES_AT_ONCE
from ergodica.io.options import ReadOptions
from ergodica.io.table import Table, check_size
from ergodica.tables.columns import Column, column_of

_EDF_RECORD_ONSET = re.compile(rb"([-+]\d{1,20}(?:\.\d*)?)\x14\x14")
_ABF_VARIABLE_SWEEPS = 1


def read_audio(stream: IO[bytes], options: ReadOptions) -> Table:
    """Read each channel of a sound file, with full scale at ±1."""
    with library("soundfile", "sound").SoundFile(stream) as sound:
        check_size(sound.frames * sound.channels)
        channels = sound.read(sound.frames, always_2d=True).T
        table, interval = Table([]), 1 / sound.samplerate
        for number, values in enumerate(channels, 1):
            table.columns.append(Column(values, f"channel {number}", interval=interval))
        if re.search(r"data : \d+ \(should be", sound.extra_info):
            table.notes.append("The file is shorter than its header says; it may be cut off.")
        return table


def read_edf(stream: IO[bytes], options: ReadOptions) -> Table:
    """Read each signal of an EDF or BDF file, in its physical units and at its own rate."""
    edfio = library("edfio", "EDF")
    biosemi = stream.read(1) == b"\xff"
    check_size(stream.seek(0, io.SEEK_END) // (3 if biosemi else 2))
    stream.seek(0)
    content = stream.read()
    with warnings.catch_warnings(record=True, action="always") as caught:
        edf = (edfio.read_bdf if biosemi else edfio.read_edf)(content)
    table = Table([], notes=[f"The file may be cut off: {each.message}" for each in caught or ()])
    if not edf.is_continuous:  # which takes 0.30000000000000004 for a pause
        steps = np.diff([float(onset) for onset in _EDF_RECORD_ONSET.findall(content)])
        if not np.allclose(steps, edf.data_record_duration, rtol=1e-4, atol=0):
            raise InputError("the EDF+ recording has pauses; export each stretch as its own file")
    for signal in edf.signals:
        try:  # without its ranges, the library returns a signal's raw counts
            calibrated = np.ptp(signal.physical_range) > 0 and np.ptp(signal.digital_range) > 0
        except ValueError:
            calibrated = False
        values = signal.data if calibrated else signal.digital
        column = column_of(values, signal.label, signal.physical_dimension * bool(calibrated))
        column.interval = 1 / signal.sampling_frequency
        if not calibrated:
            column.notes.append("The signal's range cannot be read, so its values are raw counts.")
        table.columns.append(column)
    return table


def read_tdms(stream: IO[bytes], options: ReadOptions) -> Table:
    """Read each channel of a LabVIEW TDMS file, scaled to its physical unit."""
    table = Table([])
    with library("nptdms", "TDMS").TdmsFile.open(stream) as file:
        channels = [channel for group in file.groups() for channel in group.channels()]
        check_size(sum(map(len, channels)))
        for channel in filter(len, channels):
            name = f"{channel.group_name}." * (len(file.groups()) > 1) + channel.name
            if channel.dtype.kind == "c":
                table.skipped.append(f"{name} is complex")
                continue
            about = channel.properties
            table.columns.append(column_of(channel[:], name, about.get("unit_string", "")))
            if about.get("wf_xunit_string", "s") in ("s", ""):
                table.columns[-1].interval = about.get("wf_increment") or None
        if file.file_status.incomplete_final_segment:
            table.notes.append("The file's last segment is incomplete; it may be cut off.")
    return table


def read_abf(stream: IO[bytes], options: ReadOptions) -> Table:
    """Read each channel of an Axon file. Its sweeps are records."""
    # The library takes only a path, and importing it changes how NumPy prints.
    with tempfile.TemporaryDirectory() as folder, np.printoptions():
        pyabf, path = library("pyabf", "ABF"), Path(folder, "copy.abf")
        with path.open("wb") as copy:
            shutil.copyfileobj(stream, copy)
        check_size(pyabf.ABF(path, loadData=False).dataPointCount)
        abf = pyabf.ABF(path)
    lengths = [abf.sweepPointCount] * (abf.sweepCount - 1)
    if abf.nOperationMode == _ABF_VARIABLE_SWEEPS:
        lengths = [abf.setSweep(sweep) or len(abf.sweepY) for sweep in range(len(lengths))]
    columns = [
        Column(values.astype(np.float64), name, unit, interval=abf.dataSecPerPoint)
        for values, name, unit in zip(abf.data, abf.adcNames, abf.adcUnits, strict=True)
    ]
    return Table(columns, restarts=np.cumsum(lengths, dtype=np.int64).tolist())


def wfdb_header(path: Path) -> Path | None:
    """Return the header of the WFDB record that a file is part of: it has no signature."""
    header = path.with_suffix(".hea")
    if not header.is_file():
        return None
    with header.open(errors="replace") as text:
        return header if header == path or path.name in text.read(BYTES_AT_ONCE).split() else None


def read_wfdb(header: Path) -> Table:
    """Read each signal of a PhysioNet record, in its physical units and at its own rate."""
    wfdb, path = library("wfdb", "WFDB"), header.resolve()
    about = wfdb.read_header(path)
    check_size((about.n_frames or 0) * about.n_signals)
    record = wfdb.read_record(path, layout="expanded")
    signals = record.signals.values, record.metadata.signals, record.signals.samples_per_frame
    return Table(
        [
            Column(values, signal.name or "", signal.units or "", interval=1 / (about.fs * count))
            for values, signal, count in zip(*signals, strict=True)
        ]
    )
