#include "viz/viewer/window.h"

#include "viz/viewer/panes/frame.h"
#include "viz/viewer/script/script.h"

#include <SDL.h>

enum { FRAME_MILLISECONDS = 16, PLAIN_DPI = 96 };

struct ViewerWindow {
    SDL_Window *window;
    SDL_Renderer *renderer;
    SDL_Texture *texture;
    int width, height; // of the texture, in pixels
    double density;    // pixels to a unit of the window's and the pointer's coordinates
    double scale;      // that the display asks for
    bool is_unseen;
    bool has_dragged; // since the last frame
};

static bool sdl_failure(Error *error) {
    return FAIL(error, "the window failed: %s; 'npusim profile --html' needs none", SDL_GetError());
}

// X11 counts in pixels whatever the density, which it tells only as dots to the inch.
static double desktop_scale(void) {
    float dpi;
    SDL_Rect bounds;
    if (strcmp(SDL_GetCurrentVideoDriver(), "x11") != 0 || SDL_GetDisplayDPI(0, NULL, &dpi, NULL) != 0 ||
        SDL_GetDisplayBounds(0, &bounds) != 0)
        return 1;
    double most = SDL_min((double)bounds.w / USUAL_WIDTH, (double)bounds.h / USUAL_HEIGHT);
    return SDL_max(SDL_floor(SDL_min(dpi / PLAIN_DPI + 0.1, most) * 4) / 4, 1);
}

static bool is_set(const char *variable) {
    const char *value = SDL_getenv(variable);
    return value && *value;
}

static bool create(ViewerWindow *window, Error *error) {
    // Left to search for a display, SDL would take over the console or settle for a window that nobody sees.
    bool has_video =
        (is_set("DISPLAY") || is_set("WAYLAND_DISPLAY") || is_set("SDL_VIDEODRIVER")) && SDL_Init(SDL_INIT_VIDEO) == 0;
    const char *driver = has_video ? SDL_GetCurrentVideoDriver() : "";
    window->is_unseen = strcmp(driver, "dummy") == 0 || strcmp(driver, "offscreen") == 0;
    if (!has_video || (window->is_unseen && !is_set("SDL_VIDEODRIVER")))
        return FAIL(error, "there is no display to open a window on. 'npusim profile FILE --html report.html' shows "
                           "the same run in a browser, and --screenshot FILE.png saves the window without one");
    // X11 takes pixels as they are. Passing them through OpenGL would cost 100 MB and, without a GPU, most of the time.
    if (strcmp(driver, "x11") == 0)
        SDL_SetHint(SDL_HINT_FRAMEBUFFER_ACCELERATION, "0");
    window->scale = desktop_scale();
    window->window = SDL_CreateWindow("npusim", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED,
                                      (int)(USUAL_WIDTH * window->scale), (int)(USUAL_HEIGHT * window->scale),
                                      SDL_WINDOW_RESIZABLE | SDL_WINDOW_ALLOW_HIGHDPI | SDL_WINDOW_HIDDEN);
    if (!window->window || !(window->renderer = SDL_CreateRenderer(window->window, -1, SDL_RENDERER_SOFTWARE)))
        return sdl_failure(error);
    SDL_SetWindowMinimumSize(window->window, (int)(LEAST_WIDTH * window->scale), (int)(LEAST_HEIGHT * window->scale));
    return true;
}

ViewerWindow *window_open(Arena *arena, Error *error) {
    SDL_SetHint(SDL_HINT_VIDEO_ALLOW_SCREENSAVER, "1");
    SDL_SetHint(SDL_HINT_VIDEO_X11_NET_WM_BYPASS_COMPOSITOR, "0");
    SDL_SetHint(SDL_HINT_NO_SIGNAL_HANDLERS, "1");
    SDL_SetHint(SDL_HINT_MOUSE_FOCUS_CLICKTHROUGH, "1");
    ViewerWindow *window = NEW(arena, ViewerWindow);
    if (create(window, error))
        return window;
    window_close(window);
    return NULL;
}

void window_close(ViewerWindow *window) {
    if (window->renderer)
        SDL_DestroyRenderer(window->renderer);
    if (window->window)
        SDL_DestroyWindow(window->window);
    SDL_Quit();
}

static bool window_fit(ViewerWindow *window, Viewer *viewer, Error *error) {
    int units, width, height;
    SDL_GetWindowSize(window->window, &units, NULL);
    if (SDL_GetRendererOutputSize(window->renderer, &width, &height) != 0)
        return sdl_failure(error);
    double density = (double)width / units;
    // On a move to a denser display, text keeps the size that the user gave it.
    double scale = window->density > 0 ? viewer->scale / window->density : window->scale;
    window->density = density;
    if (window->texture)
        SDL_DestroyTexture(window->texture);
    window->texture = SDL_CreateTexture(window->renderer, SDL_PIXELFORMAT_RGB888, SDL_TEXTUREACCESS_STREAMING,
                                        window->width = width, window->height = height);
    return window->texture ? viewer_resize(viewer, width, height, scale * density, error) : sdl_failure(error);
}

static bool present(ViewerWindow *window, Viewer *viewer, Error *error) {
    const Canvas *canvas = &viewer->canvas;
    if (canvas->width != window->width || canvas->height != window->height) { // a script has asked for a size
        SDL_SetWindowSize(window->window, (int)(canvas->width / window->density),
                          (int)(canvas->height / window->density));
        if (!window_fit(window, viewer, error))
            return false;
    }
    frame_draw(viewer);
    char title[LINE_BYTES] = "npusim: ";
    SDL_utf8strlcpy(title + strlen(title), viewer->path, sizeof title - strlen(title));
    SDL_SetWindowTitle(window->window, title);
    if (SDL_UpdateTexture(window->texture, NULL, canvas->pixels, canvas->width * (int)sizeof *canvas->pixels) != 0 ||
        SDL_RenderCopy(window->renderer, window->texture, NULL, NULL) != 0)
        return sdl_failure(error);
    SDL_RenderPresent(window->renderer);
    return true;
}

bool window_attach(ViewerWindow *window, Viewer *viewer, Error *error) {
    viewer->window = window;
    viewer->present = present;
    return window_fit(window, viewer, error);
}

// Keys that type a character arrive as text, in the user's own layout.
static void press_key(Viewer *viewer, SDL_Keysym key) {
    bool has_ctrl = (key.mod & KMOD_CTRL) && !(key.mod & KMOD_ALT);
    bool is_character = key.sym >= SDLK_SPACE && key.sym != SDLK_DELETE && !(key.sym & SDLK_SCANCODE_MASK);
    bool is_keypad = key.scancode >= SDL_SCANCODE_KP_DIVIDE && key.scancode <= SDL_SCANCODE_KP_PERIOD;
    if (key.sym == SDLK_KP_ENTER)
        key.sym = SDLK_RETURN;
    else if (((is_character || is_keypad) && !has_ctrl) || key.scancode >= SDL_SCANCODE_LCTRL)
        return;
    char name[LINE_BYTES];
    snprintf(name, sizeof name, "%s%s",
             has_ctrl                                    ? "Ctrl+"
             : (key.mod & KMOD_SHIFT) && !viewer->prompt ? "Shift+"
                                                         : "",
             SDL_GetKeyName(key.sym == SDLK_PLUS ? SDLK_EQUALS : key.sym));
    script_press(viewer, name);
}

static void point(const ViewerWindow *window, Viewer *viewer, int x, int y) {
    viewer->pointer_x = (int)(x * window->density);
    viewer->pointer_y = (int)(y * window->density);
}

static void turn_wheel(Viewer *viewer, const SDL_MouseWheelEvent *wheel) {
    int sideways = SDL_GetModState() & KMOD_SHIFT ? wheel->x - wheel->y : wheel->x;
    if (sideways)
        script_perform(viewer, sideways > 0 ? "pan right" : "pan left");
    else if (wheel->y && (SDL_GetModState() & KMOD_CTRL))
        script_perform(viewer, wheel->y > 0 ? "magnify in" : "magnify out");
    else if (wheel->y)
        script_mouse(viewer, wheel->y > 0 ? MOUSE_WHEEL_UP : MOUSE_WHEEL_DOWN);
}

static void drop_file(Viewer *viewer, char *path) {
    Error error;
    if (!viewer_open(viewer, path, &error))
        viewer_complain(viewer, &error);
    SDL_free(path);
}

static bool handle(ViewerWindow *window, Viewer *viewer, const SDL_Event *event, Error *error) {
    switch (event->type) {
    case SDL_QUIT:
        viewer->has_quit = true;
        break;
    case SDL_KEYDOWN:
        press_key(viewer, event->key.keysym);
        break;
    case SDL_TEXTINPUT:
        script_type(viewer, event->text.text);
        break;
    case SDL_MOUSEMOTION:
        point(window, viewer, event->motion.x, event->motion.y);
        window->has_dragged |= (event->motion.state & SDL_BUTTON_LMASK) != 0;
        break;
    case SDL_MOUSEBUTTONDOWN:
        point(window, viewer, event->button.x, event->button.y);
        if (event->button.button == SDL_BUTTON_LEFT || event->button.button == SDL_BUTTON_RIGHT)
            script_mouse(viewer, event->button.button == SDL_BUTTON_LEFT ? MOUSE_CLICK : MOUSE_RIGHT_CLICK);

        break;
    case SDL_MOUSEWHEEL:
        turn_wheel(viewer, &event->wheel);
        break;
    case SDL_DROPFILE:
        drop_file(viewer, event->drop.file);
        break;
    case SDL_DROPTEXT:
        SDL_free(event->drop.file);
        break;
    case SDL_WINDOWEVENT:
        if (event->window.event == SDL_WINDOWEVENT_LEAVE)
            viewer->pointer_x = viewer->pointer_y = -1;
        return event->window.event != SDL_WINDOWEVENT_SIZE_CHANGED || window_fit(window, viewer, error);
    default:
        break;
    }
    return true;
}

bool window_run(ViewerWindow *window, Viewer *viewer, Error *error) {
    SDL_ShowWindow(window->window);
    SDL_StartTextInput();
    while (!viewer->has_quit) {
        uint64_t start = SDL_GetTicks64();
        if (!present(window, viewer, error))
            return false;
        bool was_playing = viewer->debugger.playing;
        int64_t rest = FRAME_MILLISECONDS - (int64_t)(SDL_GetTicks64() - start);
        SDL_Event event;
        bool has_event = SDL_WaitEventTimeout(&event, window->is_unseen ? 0 : was_playing ? (int)SDL_max(rest, 0) : -1);
        if (!has_event && window->is_unseen)
            break;
        for (; has_event; has_event = SDL_PollEvent(&event))
            if (!handle(window, viewer, &event, error))
                return false;
        if (window->has_dragged)
            script_mouse(viewer, MOUSE_DRAG);
        window->has_dragged = false;
        if (was_playing)
            viewer_advance(viewer, (double)(SDL_GetTicks64() - start) / 1000);
    }
    return true;
}
