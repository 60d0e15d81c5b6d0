"""`ctbench qemu` with the real UEFI firmware. A few instructions stand in for the loader."""

import struct

import pytest
from support import cards
from support.cards import RECORDS, ctbench

from ctbench.cards.fat import BootPartition
from ctbench.formats import boards
from ctbench.formats.errors import InputError
from ctbench.targets.qemu import efi, images

pytestmark = cards.needs("qemu-system-aarch64", "qemu-system-x86_64", "mcopy", "sfdisk")

OURS = {"ctbench/ctbench.toml": b'preset = "smoke"\n', RECORDS: b"one\n"}
DONE = b"\r\nctbench: finished: done\r\n\0"
# Each writes the text that follows it to the UART, and powers off.
ARM_CODE = struct.pack(
    "<9I",
    0xD2A12001,  # movz x1, #0x0900, lsl #16
    0x10000102,  # adr  x2, text
    0x38401443,  # ldrb w3, [x2], #1
    0x34000063,  # cbz  w3, .+12
    0xB9000023,  # str  w3, [x1]
    0x17FFFFFD,  # b    .-12
    0xD2B08000,  # movz x0, #0x8400, lsl #16
    0xF2800100,  # movk x0, #8
    0xD4000003,  # smc  #0
)
X86_CODE = bytes.fromhex(
    "488d3518000000"  # lea  rsi, [text]
    "66baf803"  # mov  dx, 0x3f8
    "ac84c07403eeebf8"  # lodsb; test al, al; jz .+3; out dx, al; jmp .-8
    "66ba040666b8002066ef"  # mov  dx, 0x604; mov ax, 0x2000; out dx, ax
    "ebfe"  # jmp  .
)
LOADERS = {boards.ARM_64: (0xAA64, ARM_CODE), boards.X86_64: (0x8664, X86_CODE)}


def loader(board):
    """A PE32+ EFI application of one section."""
    processor, code = LOADERS[board]
    page = 0x1000
    head = b"MZ".ljust(60, b"\0") + struct.pack("<I4sHH12xHH", 64, b"PE", processor, 1, 240, 0x22)
    head += struct.pack("<H2xI8xIIQII", 0x20B, page, page, page, 0, page, page)
    head += struct.pack("<16xII4xH38xI128x", 2 * page, page, 10, 16)
    head += struct.pack("<8sIIII12xI", b".text", page, page, page, page, 0x60000020)
    return head.ljust(page, b"\0") + (code + DONE).ljust(page, b"\0")


def card_for(board, path, **files):
    try:
        efi.firmware(board)
    except InputError as error:
        pytest.skip(error.cause)
    system = {board.efi_loader: loader(board), "Image": b"not to be booted", **files}
    return cards.laid_out(path, "gpt", system, None, OURS)


@pytest.mark.parametrize("board", LOADERS, ids=lambda board: board.architecture)
def test_an_image_boots_through_its_loader_and_is_collected(tmp_path, board):
    source = card_for(board, tmp_path / "ctbench-image-lxc-genericarm64.rootfs.wic")
    done = ctbench("qemu", source, "-o", tmp_path / "out", "--clock", "host", "--cpus", 1)
    assert (done.exit_code, "lxc: collected 1 run" in done.stderr) == (0, True), done.stderr
    assert (tmp_path / "out/lxc/0002-5f3a/records.jsonl").read_bytes() == b"one\n"


def test_each_menu_gets_the_serial_console_last_and_once(tmp_path):
    menus = {
        "EFI/BOOT/grub.cfg": "menuentry 'boot'{\nlinux /bzImage console=tty0%s\ninitrd /i\n}\n",
        "loader/entries/boot.conf": "linux /bzImage\r\noptions root=PARTUUID=1%s\r\n",
    }
    files = {name: (menu % "").encode() for name, menu in menus.items()}
    disk = card_for(boards.X86_64, tmp_path / "card.img", **files)
    for _ in range(2):
        images.guest("a", disk, tmp_path / "log", images.Size())
    system = BootPartition(disk, extent=images.image.partitions(disk)[0])
    for name, menu in menus.items():
        assert (
            system.read(name).decode() == menu % " panic=5 norandmaps clearcpuid=cx16 console=ttyS0"
        )


def test_what_cannot_be_booted_is_refused_before_any_copy(tmp_path, monkeypatch):
    arm, x86 = (card_for(board, tmp_path / f"{board.architecture}.img") for board in LOADERS)
    pi = cards.image(tmp_path / "pi.img", {"kernel_2712.img": b"k"})

    def refusal(*sources):
        done = ctbench("qemu", *sources, "-o", tmp_path / "out")
        assert (done.exit_code, (tmp_path / "out").exists()) == (2, False)
        return done.stderr

    assert "for amd64 and arm64" in refusal(arm, x86)
    assert "cannot emulate the Raspberry Pi 5" in refusal(pi)
    monkeypatch.setattr(efi, "_descriptions", lambda _: [])
    assert "install ovmf" in refusal(x86)
