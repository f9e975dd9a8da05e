package dev.millrace.broker.internal.lua.runtime;

import dev.millrace.broker.internal.lua.value.LuaError;
import dev.millrace.broker.internal.lua.value.LuaString;
import dev.millrace.broker.internal.lua.value.LuaTable;
import dev.millrace.broker.internal.lua.value.MemoryBudget;
import java.util.Arrays;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The call stack of the main script or of one coroutine, and a native function's handle on the run.
 * It is valid during that run, for the thread that is running the script.
 *
 * <p>Lua frames are JVM frames. This class counts them, with an estimate of their size, and moves
 * to a large stack before the caller's could overflow. Nothing is unwound when an error is thrown:
 * whoever catches it can still read where the script was, and then resets the counts.
 */
public final class LuaState {
  /** The most values that a library function may return. */
  public static final int MAX_RESULTS = 8000;

  private static final int MAX_FRAMES = 16_384;
  private static final int MAX_NESTED_CALLBACKS = 199;
  private static final int CALLER_STACK_BUDGET_BYTES = 24 << 10;
  private static final int CALLBACK_BYTES = 1024;
  private static final int WORK_BETWEEN_POLLS = 2000;

  final Run run;
  final @Nullable LuaCoroutine coroutine;
  private final LuaTable globals;
  private final MemoryBudget memory;

  /** Where the innermost frame stands, or null if that frame is native. */
  @Nullable Site site;

  int argumentCount;

  /** Calls from Java back into Lua that are under way, those of resuming coroutines included. */
  int callbacks;

  @Nullable Object tailCallee;
  @Nullable Object[] tailArguments = Results.NONE;

  private @Nullable Site[] callers = new Site[8];
  private int depth;
  private int stackBytesLeft = CALLER_STACK_BUDGET_BYTES;
  private boolean onLargeStack;
  private int workUntilPoll = WORK_BETWEEN_POLLS;

  LuaState(Run run, @Nullable LuaCoroutine coroutine) {
    this.run = run;
    this.coroutine = coroutine;
    this.globals = run.globals;
    this.memory = run.memory;
  }

  public LuaTable globals() {
    return globals;
  }

  /**
   * The run's budget. A host function should charge it for the strings and tables that it makes.
   */
  public MemoryBudget memory() {
    return memory;
  }

  /** The coroutine that owns this stack, or null for the main script. */
  public @Nullable LuaCoroutine coroutine() {
    return coroutine;
  }

  /** Where the innermost Lua frame stands, or null if there is none. */
  public @Nullable Site currentSite() {
    Site found = site;
    for (int i = depth - 1; found == null && i >= 0; i--) {
      found = callers[i];
    }
    return found;
  }

  /** An error to throw, with the position of the calling Lua code before the message. */
  public LuaError error(String message) {
    return LuaError.withValue(memory.charged(LuaString.of(position(1) + message)));
  }

  /** Text such as {@code "user_script:3: "} for a level of the stack; empty for a native frame. */
  public String position(int level) {
    Site at = level == 1 ? site : level - 1 <= depth ? callers[depth - level + 1] : null;
    return at == null ? "" : at.prefix();
  }

  /** Counts work, in units of about one loop iteration, and now and then runs the host's hook. */
  public void work(int units) {
    workUntilPoll -= units;
    if (workUntilPoll < 0) {
      poll();
    }
  }

  /** Counts the work of one pass over so many bytes. */
  public void workOnBytes(int bytes) {
    work(bytes >>> 4);
  }

  /** Calls a function from native code, and returns its {@link Results}. */
  public @Nullable Object call(@Nullable Object function, @Nullable Object... arguments) {
    Site caller = site;
    work(1);
    pushFrame();
    site = null;
    Object results = callBack(function, arguments);
    depth--;
    site = caller;
    return results;
  }

  /** As {@link #call}, but a catchable {@link LuaError} is returned in place of the results. */
  public @Nullable Object protectedCall(@Nullable Object function, @Nullable Object... arguments) {
    Site savedSite = site;
    int savedDepth = depth;
    int savedCallbacks = callbacks;
    int savedStackBytes = stackBytesLeft;
    LuaError failure;
    try {
      return call(function, arguments);
    } catch (LuaError error) {
      if (!error.isCatchable()) {
        throw error;
      }
      failure = error;
    } catch (OutOfMemoryError error) {
      failure = LuaError.outOfMemory();
    }
    site = savedSite;
    depth = savedDepth;
    callbacks = savedCallbacks;
    stackBytesLeft = savedStackBytes;
    return failure;
  }

  /** Runs library code that may recurse deeply, on a stack with tens of megabytes to spare. */
  public <T extends @Nullable Object> T withLargeStack(Supplier<T> task) {
    if (onLargeStack) {
      return task.get();
    }
    int savedStackBytes = stackBytesLeft;
    onLargeStack = true;
    stackBytesLeft = Relay.LARGE_STACK_BUDGET_BYTES;
    try {
      return run.relay().onLargeStack(task);
    } finally {
      onLargeStack = false;
      stackBytesLeft = savedStackBytes;
    }
  }

  public @Nullable LuaTable metatableOf(@Nullable Object value) {
    if (value instanceof LuaTable table) {
      return table.metatable();
    }
    return value instanceof LuaString ? run.stringMetatable : null;
  }

  /** The field of the value's metatable, or null. */
  public @Nullable Object metamethod(@Nullable Object value, LuaString event) {
    LuaTable metatable = metatableOf(value);
    return metatable == null ? null : metatable.get(event);
  }

  /** For compiled code: opens a frame, or returns false if {@link #enterOnLargeStack} is needed. */
  public boolean enter(int frameBytes) {
    if (stackBytesLeft < frameBytes) {
      return false;
    }
    work(1);
    pushFrame();
    stackBytesLeft -= frameBytes;
    return true;
  }

  /** For compiled code: makes the call for which {@link #enter} found no room. */
  public @Nullable Object enterOnLargeStack(LuaFunction function, @Nullable Object[] arguments) {
    if (onLargeStack) {
      throw error("stack overflow");
    }
    return withLargeStack(() -> Calls.all(function.invoke(this, arguments), this));
  }

  /** For compiled code: closes a frame. */
  public void leave(int frameBytes) {
    depth--;
    stackBytesLeft += frameBytes;
  }

  /** For compiled code: counts one iteration of a loop. */
  public void iterate(Site loop) {
    if (--workUntilPoll < 0) {
      site = loop;
      poll();
    }
  }

  /**
   * Calls a metamethod or iterator: no frame shows between it and the code that caused the call.
   */
  @Nullable Object callBack(@Nullable Object function, @Nullable Object... arguments) {
    checkNesting();
    Site caller = site;
    callbacks++;
    stackBytesLeft -= CALLBACK_BYTES;
    Object results =
        stackBytesLeft < 0 && !onLargeStack
            ? withLargeStack(() -> Calls.all(Calls.dispatch(function, arguments, this), this))
            : Calls.all(Calls.dispatch(function, arguments, this), this);
    stackBytesLeft += CALLBACK_BYTES;
    callbacks--;
    site = caller;
    return results;
  }

  /** Polls before a tail call forgets its site, so that an interruption can name a line. */
  void pollIfNearlyDue() {
    if (workUntilPoll <= 1) {
      poll();
    }
  }

  void checkNesting() {
    if (callbacks >= MAX_NESTED_CALLBACKS) {
      throw error("C stack overflow");
    }
  }

  /** An error such as "attempt to index local 'x' (a nil value)", about an operand of the site. */
  LuaError typeError(String action, @Nullable Object value, int operandIndex) {
    Site.Operand operand = site == null ? null : site.operand(operandIndex);
    String type = "a " + Values.typeName(value) + " value";
    return error(
        "attempt to "
            + action
            + " "
            + (operand == null
                ? type
                : operand.kind() + " '" + operand.name() + "' (" + type + ")"));
  }

  LuaError locate(LuaError error) {
    Site at = currentSite();
    if (at != null) {
      error.locate(at.source(), at.line());
    }
    return error;
  }

  private void pushFrame() {
    if (depth == callers.length) {
      growFrames();
    }
    callers[depth++] = site;
  }

  private void growFrames() {
    if (depth == MAX_FRAMES) {
      throw error("stack overflow");
    }
    callers = Arrays.copyOf(callers, depth * 2);
  }

  private void poll() {
    workUntilPoll = WORK_BETWEEN_POLLS;
    run.poll();
  }
}
