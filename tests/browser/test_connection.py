"""The served page when the network fails, when it is left, and when it has company."""

from contextlib import closing

import pytest
from browser.driving import Network, eventually, expect_new_figure, open_tab, running, upload
from playwright.sync_api import expect

import markov_cpsi as mc

# The server as a room has it, with a token, though it listens on the loopback address alone.
AS_FOR_A_ROOM = """
from markov_cpsi.widgets import server
server._is_loopback = lambda host: False
server.serve(port=0, open_browser=False)
"""


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    with running(tmp_path_factory.mktemp("room"), "-c", AS_FOR_A_ROOM) as server:
        yield server


def arrive(visit, server, address=None):
    """Return a new visitor's page, once it has loaded, and their kernel."""
    others = server.kernels()
    page = visit(address or server.address)
    open_tab(page, "The MLE")
    (kernel,) = server.kernels() - others
    return page, kernel


def expect_reading_to_match_the_slider(lab):
    y1 = lab.locator(".widget-readout").first.inner_text()
    assert lab.locator(".cpsi-reading").inner_text().startswith(f"The statistic is {y1},")


def test_a_lost_connection_is_announced_and_then_mended(server, visit):
    with closing(Network(server.address)) as network:
        page, kernel = arrive(visit, server, network.address)
        lab, notice = open_tab(page, "The lemma"), page.locator("#cpsi-notice")
        handle = lab.locator(".noUi-handle").first
        for socket_closes in True, False:
            network.silent = True
            handle.press("ArrowRight")  # This change is lost, and the next is held behind it.
            handle.press("ArrowRight")
            if socket_closes:
                network.hang_up()
            expect(notice).to_contain_text("disconnected")
            assert page.evaluate("document.getElementById('rendered_cells').inert")
            network.mend()
            expect(notice).to_be_hidden()
            expect_reading_to_match_the_slider(lab)
            expect_new_figure(lab, lambda: handle.press("ArrowLeft"))
            expect(page.locator(".cpsi-busy")).to_have_count(0)
            expect_reading_to_match_the_slider(lab)
        kernel.kill()
        expect(notice).to_contain_text("Reload")
        page.goto("about:blank")


def test_a_browser_that_falls_back_to_the_older_wire_format_is_served(server, visit):
    page = visit("about:blank")
    page.add_init_script("WebSocket = class extends WebSocket { constructor(url) { super(url) } }")
    page.goto(server.address)
    lab = open_tab(page, "The MLE")
    expect_new_figure(lab, lab.get_by_role("button", name="New sample").click)
    page.goto("about:blank")


@pytest.mark.parametrize("which", ["server", "room"])
def test_a_reload_and_a_closed_page_end_their_kernels(which, request, visit):
    server = request.getfixturevalue(which)
    page, first = arrive(visit, server)
    others = server.kernels()
    page.reload()
    open_tab(page, "The MLE")
    eventually(lambda: first not in server.kernels())
    (second,) = server.kernels() - others
    page.close(run_before_unload=True)
    eventually(lambda: second not in server.kernels())


def test_a_page_left_while_it_loads_ends_its_kernel(server, visit):
    page, others = visit("about:blank"), server.kernels()
    page.goto(server.address, wait_until="commit")
    page.wait_for_selector("#jupyter-config-data", state="attached")
    (kernel,) = server.kernels() - others
    page.goto("about:blank")
    eventually(lambda: kernel not in server.kernels())


@pytest.mark.parametrize("query", ["", "?token=", "?token=0123456789abcdef"])
def test_a_visitor_without_the_token_gets_no_page_and_no_kernel(room, visit, query):
    before = room.kernels()
    page = visit(room.address.partition("?")[0] + query)
    assert "/login" in page.url and not page.locator(".cpsi-lab").count()
    assert room.kernels() <= before


def test_two_visitors_are_kept_apart(room, visit):
    (ann, her_kernel), (bob, his_kernel) = arrive(visit, room), arrive(visit, room)
    hers, his = open_tab(ann, "Your data"), open_tab(bob, "Your data")
    upload(ann, hers, "private.csv", mc.datasets.load_nile().to_csv().encode())
    expect(hers).to_contain_text("Read private.csv")
    ann.goto("about:blank")
    eventually(lambda: her_kernel not in room.kernels())
    expect_new_figure(his, his.get_by_role("button", name="New sample").click)
    assert his_kernel in room.kernels() and "private.csv" not in bob.content()
