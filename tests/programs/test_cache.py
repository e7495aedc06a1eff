"""Compiled programs are kept between runs, in a folder that is bounded, private and checked."""

import errno
import os
import stat

import jax
import numpy as np
import pytest

import jaxbound as jb
from jaxbound._core.numerics.precision import round_up
from jaxbound._core.programs import any_precision, cache, program
from jaxbound._core.programs.program import Program

with_modes = pytest.mark.skipif(os.name != "posix", reason="Windows has no such modes")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return tmp_path / "jaxbound"


@pytest.fixture
def compiles(folder, compilations):
    """Run a program as a new process would, and say whether it was compiled."""

    def run(size=3, function=round_up):
        before, given = len(compilations), np.arange(1.0, size + 1)
        assert np.array_equal(Program(function)(given), given * (1 + 2.0**-30))
        return len(compilations) > before

    return run


def test_a_program_is_compiled_once_for_each_shape_and_no_setting_changes(compiles):
    settings = dict(jax.config.values)
    assert [compiles(), compiles(), compiles(4), compiles(4)] == [True, False, True, False]
    assert jax.config.values == settings


def test_a_loaded_program_takes_its_own_results_without_loading_again(compiles, monkeypatch):
    compiles()
    reads, read = [], cache.read
    monkeypatch.setattr(cache, "read", lambda *key: reads.append(key) or read(*key))
    loaded, value = Program(round_up), np.ones(3)
    for _ in range(4):
        value = loaded(value)
    assert len(reads) == 1


def test_a_public_result_of_a_loaded_program_has_an_ordinary_type(folder):
    for _ in range(2):
        any_precision._made_for.cache_clear()
        assert jax.typeof(jb.paper.xi(3, 10, 0.1)) == jax.typeof(jax.numpy.zeros(()))


def test_a_users_function_is_never_kept(compiles, folder):
    assert compiles(function=lambda x: round_up(x))
    assert not folder.exists()


def test_another_version_is_not_used(compiles, monkeypatch):
    compiles()
    monkeypatch.setattr(program, "_surroundings", lambda: "another")
    assert [compiles(), compiles()] == [True, False]


def test_nothing_is_kept_once_the_source_is_newer_than_the_import(compiles, folder, monkeypatch):
    monkeypatch.setattr("jaxbound._IMPORTED_AT", os.stat(program.__file__).st_mtime - 1)
    assert compiles()
    assert not folder.exists()


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:100], lambda data: data[:-9] + bytes(9)],
    ids=["empty", "cut", "overwritten"],
)
def test_a_damaged_entry_is_replaced_in_silence(compiles, folder, caplog, damage):
    compiles()
    (entry,) = folder.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert [compiles(), compiles(), caplog.text] == [True, False, ""]


def test_an_entry_cannot_pass_for_another(compiles, folder):
    compiles(3)
    (first,) = folder.iterdir()
    compiles(4)
    (second,) = set(folder.iterdir()) - {first}
    first.replace(second)
    assert compiles(4)


@with_modes
def test_it_is_private_and_is_not_used_once_others_can_write(compiles, folder, caplog):
    compiles()
    (entry,) = folder.iterdir()
    assert [stat.S_IMODE(path.stat().st_mode) for path in (folder, entry)] == [0o700, 0o600]
    entry.chmod(0o620)
    assert [compiles(), compiles()] == [True, False]
    folder.chmod(0o707)
    assert [compiles(), compiles(4), list(folder.iterdir())] == [True, True, [entry]]
    assert caplog.text.count("others can write to it") == 1


def test_the_entries_used_longest_ago_make_room_and_other_files_stay(folder, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 3500)
    (cache.private_folder() / "notes.program").write_bytes(bytes(5000))
    for key in "abc":
        cache.write(folder, key, bytes(1000))
        for path in folder.iterdir():
            os.utime(path, (0, path.stat().st_mtime - 10))
    cache.read(folder, "a")
    cache.write(folder, "d", bytes(1000))
    assert [key for key in "abcd" if cache.read(folder, key)] == ["a", "c", "d"]
    assert (folder / "notes.program").exists()


def test_a_full_disk_gets_one_note(compiles, caplog, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(cache, "_make_room", full)
    assert [compiles(), compiles()] == [True, True]
    assert caplog.text.count("No space left") == 1


def test_it_can_be_turned_off(compiles, folder, monkeypatch):
    monkeypatch.setenv("JAX_COMPILATION_CACHE_DIR", "")
    assert compiles()
    assert not folder.exists()


@pytest.mark.parametrize(
    ("name", "other"), [("platform.node", "elsewhere"), ("numpy.show_config", {})]
)
def test_another_host_or_processor_has_another_key(monkeypatch, name, other):
    here = program._surroundings.__wrapped__()
    monkeypatch.setattr(name, lambda **_: other)
    assert program._surroundings.__wrapped__() != here
