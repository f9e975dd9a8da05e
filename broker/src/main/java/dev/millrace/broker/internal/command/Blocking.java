package dev.millrace.broker.internal.command;

import dev.millrace.broker.internal.reply.ReplySink;
import dev.millrace.broker.internal.types.StringValue;
import dev.millrace.broker.internal.types.Value;
import dev.millrace.broker.internal.types.ValueType;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.Predicate;

/**
 * How a blocking command waits.
 *
 * @param type the command runs again when one of its keys changes and holds this type
 * @param timeoutReply also the reply where waiting is not possible, as in {@code MULTI}
 * @param mayServe a quick test of a value of the type, which spares the command a futile run. Equal
 *     predicates give equal answers, so one test does for all the commands that share it.
 * @param interests what it waits for at each of its keys, by the key's place among them
 */
public record Blocking(
    ValueType<?> type,
    Mode mode,
    Consumer<ReplySink> timeoutReply,
    Predicate<Value> mayServe,
    IntFunction<Interest> interests) {
  private static final Predicate<Value> ALWAYS = Objects::nonNull;

  /** For a command that has no timeout, and that {@code CLIENT UNBLOCK} does not end. */
  public static final Blocking SUSPENDED = onNoKey(ReplySink::nullArray);

  /** Which of the waiters that a change concerns it wakes. */
  public enum Mode {
    /** They compete for elements: the oldest in turn, until one finds nothing. */
    COMPETING,
    /** All of them. */
    OBSERVING,
    /** All of them, and also when the key is deleted or changes its type. */
    OBSERVING_LOSS
  }

  public Blocking(ValueType<?> type, Mode mode, Consumer<ReplySink> timeoutReply) {
    this(type, mode, timeoutReply, ALWAYS, keyIndex -> Interest.ANY_CHANGE);
  }

  /** The same, but the command runs again only for a value that passes this test. */
  public Blocking onlyIf(Predicate<Value> test) {
    return new Blocking(type, mode, timeoutReply, test, interests);
  }

  /** The same, but other changes than these cost it nothing. */
  public Blocking onlyFor(IntFunction<Interest> interestAtKey) {
    return new Blocking(type, mode, timeoutReply, mayServe, interestAtKey);
  }

  /** Competes for the elements of a type, and times out with a null array. */
  public static Blocking toPop(ValueType<?> type) {
    return new Blocking(type, Mode.COMPETING, ReplySink::nullArray);
  }

  /** For a command that names no key, so that only its timeout ends it. */
  public static Blocking onNoKey(Consumer<ReplySink> timeoutReply) {
    return new Blocking(StringValue.TYPE, Mode.OBSERVING, timeoutReply);
  }
}
