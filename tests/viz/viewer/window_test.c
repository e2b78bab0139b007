// The panes, the keys and the mouse, on the viewer's own canvas and through SDL's events.
#include "common/base/file.h"
#include "common/base/random.h"
#include "common/isa/u55/commands.h"
#include "tests/support/networks.h"
#include "tests/viz/cli/drive.h"
#include "viz/cli/commands.h"
#include "viz/viewer/command_line.h"
#include "viz/viewer/panes/frame.h"
#include "viz/viewer/script/script.h"
#include "viz/viewer/state/keys.h"
#include "viz/viewer/window.h"

#include <SDL.h>
#include <criterion/redirect.h>

extern const Command view_command;

static Arena arena;
static const char *folder;
static Arguments arguments;
static Viewer viewer;

static void open_viewer(const char *path, const char *option) {
    char *words[] = {"view", (char *)path, "--accelerator-config=ethos-u55-128", (char *)option, NULL};
    Error error;
    viewer_free(&viewer);
    cr_assert(arguments_parse(&arena, &view_command, words, &arguments, &error) &&
                  viewer_start_from_arguments(&arena, &viewer, &arguments, &error),
              "%s", error.message);
}

static void setup(void) {
    folder = test_folder(&arena);
    open_viewer("models/kws.json", NULL);
}

static void teardown(void) {
    viewer_free(&viewer);
    test_folder_remove(folder);
    arena_free(&arena);
}

TestSuite(window, .init = setup, .fini = teardown);

// Lines are separated by semicolons.
static void run(const char *lines) {
    Error error;
    for (char *rest = arena_printf(&arena, "%s", lines), *line; (line = strsep(&rest, ";"));)
        cr_assert(script_run_line(&viewer, line, &error), "%s: %s", line, error.message);
}

Test(window, wide_characters_take_two_columns) {
    frame_draw(&viewer);
    Canvas *canvas = &viewer.canvas;
    int column = canvas->column;
    cr_assert_eq(canvas_text_width(canvas, "畳み込みe\u0301"), 9 * column);
    cr_assert_eq(canvas_text(canvas, (Rect){0, 0, 20 * column, canvas->line}, ALIGN_RIGHT, INK, "畳み込み"),
                 8 * column);
    cr_assert_eq(canvas_find(canvas, "畳")->rect.x, 12 * column);
    StringList lines = canvas_wrap(canvas, "畳み込み ab", 7 * column);
    cr_assert(lines.count == 2 && strcmp(lines.items[0], "畳み込") == 0 && strcmp(lines.items[1], "み ab") == 0);
    cr_assert_eq(canvas_wrap(canvas, "畳み", column).count, 2);
    script_press(&viewer, "/");
    script_type(&viewer, "畳み");
    script_press(&viewer, "Backspace");
    cr_assert_str_eq(viewer.typed, "畳");
}

static void assert_tidy(bool may_cut) {
    frame_draw(&viewer);
    const Canvas *canvas = &viewer.canvas;
    FOR_EACH (text, &canvas->texts) {
        Rect rect = text->rect;
        if ((text->is_cut && !may_cut) || rect.x < 0 || rect.y < 0 || rect.x + rect.w > canvas->width ||
            rect.y + rect.h > canvas->height)
            cr_assert_fail("'%s' is cut off at %dx%d", text->text, canvas->width, canvas->height);
        for (const DrawnText *other = canvas->texts.items; other < text; other++) {
            Rect shared = rect_meet(rect, other->rect);
            if (shared.w > 0 && shared.h > canvas->hair)
                cr_assert_fail("'%s' overlaps '%s'", text->text, other->text);
        }
    }
}

Test(window, no_text_overlaps_or_is_cut_off_at_the_usual_sizes) {
    static const char *const sizes[] = {"size 1000 620", "size 1280 720", "size 1920 1080",
                                        "size 2560 1440; scale 200"};
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        run(sizes[i]);
        run("goto start; zoom all");
        for (int operation = 0; operation < 6; operation++) {
            run("step operation; step cycle 150");
            assert_tidy(i == 0);
            run("zoom in");
        }
        run("help");
        assert_tidy(false);
        run("help");
    }
    run("scale 100; size 1280 720; goto operator 1");
    for (Pane pane = 0; pane < PANE_COUNT; pane++) {
        run(arena_printf(&arena, "pane %s; expand", pane_names[pane]));
        assert_tidy(pane == PANE_COMMANDS);
    }
}

Test(window, every_key_stands_for_a_line_that_parses) {
    run("find CONV");
    for (int i = 0; i < key_binding_count; i++)
        for (int side = 0; side < 2 && key_bindings[i].keys[side]; side++) {
            run("goto operator 1");
            Error error;
            const char *line = key_bindings[i].lines[side];
            cr_assert_str_eq(key_line(key_bindings[i].keys[side]), line);
            cr_assert(script_run_line(&viewer, line, &error) || error.kind == ERROR_CHECK, "%s", error.message);
            frame_draw(&viewer);
        }
    cr_assert(viewer.has_quit);
}

Test(window, the_mouse_moves_the_cursor_and_sets_breakpoints) {
    run("click operator ▶; expect DEPTHWISE in; expect of its own channel");
    run("hover IFM_ZERO_POINT; expect Set at word; click; expect Still in force");
    cr_assert_neq(viewer.debugger.cursor.word, debugger_step(&viewer.debugger)->last_word);
    run("pane commands; scroll commands 0; right-click 0 CONV_2D 'stem'; expect 1 breakpoint; pane all");
    run("goto end; click breakpoint ▶; expect without meeting; key C; expect Stopped at operator 0 CONV_2D 'stem'");
    run("hover 20,000; wheel up");
    cr_assert_eq(viewer.view.to - viewer.view.from, viewer.debugger.inference->cycles / 2);
    run("click");
    cr_assert(viewer.debugger.cursor.cycle > 20000 && viewer.debugger.cursor.cycle < 25000);
}

Test(window, a_heat_map_tells_the_value_under_the_pointer) {
    open_viewer("models/kws.json", "--arena-cache-size=1M"); // so that the layer is not striped
    run("goto operator 1; pane tensors; select 2 2 5; key i; hover 1050 370; expect Equals the reference; expect Not "
        "written yet");
    run("click; right-click; continue; expect Stopped at a write to 1 B");
    cr_assert(debugger_has_written(&viewer.debugger, viewer.view.selected) || viewer.debugger.cursor.blocks > 0);
    run("hover 230 370; expect Input[y");
}

Test(window, wide_numbers_are_all_written_or_none) {
    const char *json = "{'inputs': [{'shape': [1, 1, 1, 21], 'type': 'int16'}], 'layers': [{'op': 'ABS'}]}";
    open_viewer(test_file(&arena, folder, "wide.json", test_json(&arena, json)), NULL);
    run("goto operator 0");
    assert_tidy(false);
    const Volume *input = &viewer.debugger.operands.volumes[OPERAND_INPUT];
    cr_assert_eq(input->map.element_bytes, 2);
    for (int32_t c = 0; c < input->extent.depth; c++)
        run(arena_printf(&arena, "expect %.0f", volume_value(input, 0, (Element){.c = c})));
}

// How many squares of this side are all in the colour of a wrong value's mark.
static int count_marked_squares(int side) {
    const Canvas *canvas = &viewer.canvas;
    int count = 0;
    for (int y = 0; y + side <= canvas->height; y++)
        for (int x = 0; x + side <= canvas->width; x++) {
            bool filled = true;
            for (int i = 0; filled && i < side * side; i++)
                filled = (canvas->pixels[(y + i / side) * canvas->width + x + i % side] & 0xFFFFFF) == INK_HAZARD;
            count += filled;
        }
    return count;
}

Test(window, a_mark_leaves_the_value_in_sight_in_the_smallest_tiles) {
    const char *json = "{'inputs': [{'shape': [1, 8, 8, 8]}], 'layers': [{'op': 'CONV_2D', 'filters': 64}]}";
    open_viewer(test_file(&arena, folder, "tiles.json", test_json(&arena, json)), NULL);
    run("goto operator 0; expect channels 0-");
    int marked = count_marked_squares(1), filled = count_marked_squares(5);
    PUSH(&arena, &viewer.debugger.operands.differences, ((Element){5, 5, 1}));
    run("expect channels 0-");
    cr_assert_geq(count_marked_squares(1), marked + 16);
    cr_assert_eq(count_marked_squares(5), filled);
}

Test(window, a_long_stripe_shows_several_channels) {
    const char *json = "{'inputs': [{'shape': [1, 1, 112, 8]}], 'layers': [{'op': 'CONV_2D', 'filters': 16}]}";
    open_viewer(test_file(&arena, folder, "stripe.json", test_json(&arena, json)), NULL);
    run("pane tensors; expect channels 0-15; key i; expect channel 0");
}

Test(window, the_prompts_search_and_run_lines) {
    run("key /; type pointwise2é; key Backspace; expect pointwise2▏; key Return; expect CONV in; expect 4 CONV_2D");
    run("key :; type goto cycle 1234; key Return; expect Cycle 1,234");
    run("key :; type goto nowhere; key Return; expect 'nowhere' is unknown");
    run("key /; type zzz; key Escape; key ?; expect Any key closes this; key Down; expect Cycle 1,234");
}

static const char *patched_file(uint32_t mask, uint32_t from, uint32_t to) {
    Bytes file;
    Error error;
    const char *path = path_join(&arena, folder, "kws_vela.tflite");
    char *words[] = {"compile",      "models/kws.json", "--accelerator-config=ethos-u55-128",
                     "--output-dir", (char *)folder,    NULL};
    cr_assert_eq(command_main(command_named(&arena, "compile", &error), words), 0);
    cr_assert(file_read(&arena, path, &file, &error));
    uint32_t *word = memmem(file.data, file.size, "COP1", 4);
    for (word += 8; (*word & mask) != from;)
        word += *word & PAYLOAD_FLAG ? 2 : 1;
    *word = to;
    return test_file(&arena, folder, "patched.tflite", file);
}

// Whatever a person might do, anywhere.
static void monkey(int actions) {
    static Random random = {3};
    for (int i = 0; i < actions; i++) {
        const KeyBinding *binding = &key_bindings[random_between(&random, 0, key_binding_count - 1)];
        const char *key = binding->keys[binding->keys[1] && random_next(&random) % 2];
        if (!strstr(key, "Ctrl"))
            script_press(&viewer, key);
        viewer.prompt = 0;
        viewer_advance(&viewer, 0.5);
        viewer.pointer_x = (int)random_between(&random, 0, viewer.canvas.width - 1);
        viewer.pointer_y = (int)random_between(&random, 0, viewer.canvas.height - 1);
        MouseAction action = (MouseAction)random_between(&random, 0, MOUSE_COUNT - 1);
        viewer.message[0] = '\0';
        script_mouse(&viewer, action);
        if (strstr(viewer.message, "is unknown") || strstr(viewer.message, "too much") ||
            strstr(viewer.message, "needs"))
            cr_assert_fail("the mouse was offered a bad line: %s", viewer.message);
    }
}

Test(window, broken_streams_show_their_findings, .init = cr_redirect_stdout) {
    const uint32_t conv = u55_command_table[CMD_CONV].code, region = u55_command_table[CMD_OFM + MAP_REGION].code;
    open_viewer(patched_file(0xFFFF, conv, 0x3FF), NULL);
    run("key f; expect ILLEGAL; expect (unknown); expect ✖ Hazard; expect has no timeline; expect not compared");
    monkey(40);
    open_viewer(patched_file(0xFFFF, region, region), NULL);
    run("key f; expect read-only; expect It cannot run");
    monkey(40);
    open_viewer(
        patched_file(0xFFFF, u55_command_table[CMD_PAD_TOP].code, u55_command_table[CMD_PAD_TOP].code | 40 << 16),
        NULL);
    run("key f; expect 40");
    monkey(40);
}

Test(window, names_from_a_file_are_only_text) {
    const char *json =
        "{'inputs': [{'name': '%s%n\\u001b[2J', 'shape': [1, 4, 4, 2]}], 'layers': [{'op': 'CONV_2D', "
        "'name': 'a\\nquit\\u202e日本', 'filters': 3}, {'op': 'MAX_POOL_2D', 'name': 'p', 'kernel': 2}]}";
    open_viewer(test_file(&arena, folder, "names.json", test_json(&arena, json)), "--ignore-ops=MAX_POOL_2D");
    run("expect %s%n\\x1b[2J; expect 日本; click quit; key PageDown; expect runs on the CPU; expect play no part");
    cr_assert_not(viewer.has_quit);
    monkey(60);
}

Test(window, every_kind_of_operator_can_be_looked_at) {
    run("size 1000 620");
    for (int i = 0; i < sample_network_count; i++) {
        Error error;
        const char *path = test_file(&arena, folder, "sample.json", sample_network_text(&arena, &sample_networks[i]));
        cr_assert(viewer_open(&viewer, path, &error), "%s", error.message);
        cr_assert_not(viewer.debugger.inference->recording->matching.differs);
        monkey(4);
    }
    run("size 64 64");
    monkey(40);
}

static void push_key(SDL_Keycode key, SDL_Keymod modifiers) {
    SDL_PushEvent(&(SDL_Event){.key = {SDL_KEYDOWN, .keysym = {SDL_GetScancodeFromKey(key), key, .mod = modifiers}}});
}

static void push_drop(const char *path) {
    SDL_Event event = {.type = SDL_DROPFILE};
    SDL_asprintf(&event.drop.file, "%s", path);
    SDL_PushEvent(&event);
}

Test(window, events_reach_the_viewer) {
    Error error;
    setenv("SDL_VIDEODRIVER", "dummy", 1);
    ViewerWindow *window = window_open(&arena, &error);
    cr_assert(window && window_attach(window, &viewer, &error), "%s", error.message);
    push_key(SDLK_HOME, KMOD_NONE);
    push_key(SDLK_RIGHT, KMOD_LSHIFT);
    push_key(SDLK_b, KMOD_NONE);
    SDL_PushEvent(&(SDL_Event){.text = {SDL_TEXTINPUT, .text = "b"}});
    run("size 1100 700");
    cr_assert(window_run(window, &viewer, &error));
    cr_assert(viewer.debugger.cursor.cycle == 1 && viewer.debugger.breakpoints.count == 1);
    cr_assert_eq(viewer.canvas.width, 1100);

    SDL_PushEvent(&(SDL_Event){.button = {SDL_MOUSEBUTTONDOWN, .button = SDL_BUTTON_LEFT, .x = 500, .y = 600}});
    SDL_PushEvent(&(SDL_Event){.motion = {SDL_MOUSEMOTION, .state = SDL_BUTTON_LMASK, .x = 800, .y = 600}});
    cr_assert(window_run(window, &viewer, &error));
    cr_assert_gt(viewer.debugger.cursor.cycle, viewer.debugger.inference->cycles / 2);
    SDL_PushEvent(&(SDL_Event){.wheel = {SDL_MOUSEWHEEL, .y = 1}});
    push_drop("README.md");
    cr_assert(window_run(window, &viewer, &error));
    cr_assert(viewer.view.from > 0 && viewer.message_is_error);
    cr_assert_str_eq(viewer.path, "models/kws.json");

    push_drop("docs/examples/clamp.json");
    push_key(SDLK_q, KMOD_LCTRL);
    cr_assert(window_run(window, &viewer, &error));
    cr_assert(viewer.has_quit && viewer.debugger.breakpoints.count == 0);
    cr_assert_str_eq(viewer.path, "docs/examples/clamp.json");
    window_close(window);
}
