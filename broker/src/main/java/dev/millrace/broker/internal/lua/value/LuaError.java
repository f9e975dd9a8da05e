package dev.millrace.broker.internal.lua.value;

import org.jspecify.annotations.Nullable;

/**
 * A Lua error on its way to {@code pcall} or to the host. It carries any Lua value, and no Java
 * stack trace. Every other exception passes through a script uncaught.
 */
public final class LuaError extends RuntimeException {
  private static final long serialVersionUID = 1;
  private static final String OUT_OF_MEMORY = "not enough memory";

  private final transient @Nullable Object value;
  private final boolean catchable;
  private @Nullable String source;
  private int line;

  private LuaError(@Nullable Object value, boolean catchable) {
    super(null, null, false, false);
    this.value = value;
    this.catchable = catchable;
  }

  /** An error with this Lua value, as {@code error(value, 0)} raises. */
  public static LuaError withValue(@Nullable Object value) {
    return new LuaError(value, true);
  }

  /** An error with exactly this text: no position is put in front. */
  public static LuaError withMessage(String message) {
    return withValue(LuaString.of(message));
  }

  /** An error that {@code pcall}, {@code xpcall} and {@code coroutine.resume} do not stop. */
  public static LuaError uncatchable(@Nullable Object value) {
    return new LuaError(value, false);
  }

  public static LuaError outOfMemory() {
    return withMessage(OUT_OF_MEMORY);
  }

  public boolean isOutOfMemory() {
    return value instanceof LuaString text
        && text.length() == OUT_OF_MEMORY.length()
        && OUT_OF_MEMORY.equals(text.toString());
  }

  public @Nullable Object value() {
    return value;
  }

  public boolean isCatchable() {
    return catchable;
  }

  /**
   * The chunk name of the innermost Lua frame, such as {@code @user_script}. It is null for a
   * syntax error, and until the error has left the runtime.
   */
  public @Nullable String source() {
    return source;
  }

  /** The line that goes with {@link #source}, or 0. */
  public int line() {
    return line;
  }

  /** Records where the script was. The runtime calls this. */
  public void locate(String source, int line) {
    this.source = source;
    this.line = line;
  }

  @Override
  public String getMessage() {
    return value instanceof Double number
        ? NumberFormat.toLuaString(number).toString()
        : String.valueOf(value);
  }
}
