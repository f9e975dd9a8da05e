package dev.millrace.broker.internal.command;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.broker.internal.keyspace.Database;
import dev.millrace.broker.internal.keyspace.Keyspace;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.reply.ReplySink;
import dev.millrace.broker.internal.session.Session;
import dev.millrace.broker.internal.step.EngineStatus;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** One command as its handler sees it. Argument 0 is the name. No argument's bytes may change. */
public final class Call {
  /** The timeout of a command that waits without end, as in the protocol. */
  public static final long FOREVER = 0;

  private final CommandContext context;
  private final Session session;
  private final CommandSpec spec;
  private final byte[][] args;
  private final boolean nested;

  /** The last value of {@link #quietUntil}, for the reply to a wait that has timed out. */
  private long quietUntilAtEnd;

  public Call(
      CommandContext context, Session session, CommandSpec spec, byte[][] args, boolean nested) {
    this.context = context;
    this.session = session;
    this.spec = spec;
    this.args = args;
    this.nested = nested;
  }

  public Session session() {
    return session;
  }

  public CommandSpec spec() {
    return spec;
  }

  public ReplySink reply() {
    return session.replies();
  }

  /** The session's database. */
  public Database db() {
    return keyspace().database(session.databaseIndex());
  }

  public Keyspace keyspace() {
    return context.keyspace();
  }

  public Settings settings() {
    return context.settings();
  }

  /** The broker's generator, which is fast and may be seeded. It is not for secrets. */
  public RandomGenerator random() {
    return context.random();
  }

  public EngineStatus status() {
    return context.status();
  }

  public StepMemory memory() {
    return context.memory();
  }

  /** Whether the broker is a cluster, or a replica in one. */
  public boolean isCluster() {
    return context.isCluster();
  }

  /** Wall time, which stands still during a command, transaction or script. */
  public long nowMillis() {
    return keyspace().stepClock().nowMillis();
  }

  /** Whether a deadline that the command gives is over before it is set. */
  public boolean isInThePast(long deadlineMillis) {
    return keyspace().stepClock().isInThePast(deadlineMillis);
  }

  /** Whether a transaction or script makes this call. */
  public boolean isNested() {
    return nested;
  }

  /**
   * Whether a script makes this call. Of the sessions without an id, only a script's nests calls.
   */
  public boolean isFromScript() {
    return nested && session.id() == 0;
  }

  /** The number of arguments, with the name. */
  public int count() {
    return args.length;
  }

  public byte[] arg(int position) {
    return args[position];
  }

  /** All arguments. A command about to block may replace one, to run again with it. */
  public byte[][] args() {
    return args;
  }

  /** The arguments from {@code from} up to but without {@code to}. */
  public List<byte[]> args(int from, int to) {
    return Arrays.asList(args).subList(from, to);
  }

  public List<byte[]> argsFrom(int from) {
    return args(from, args.length);
  }

  /** The argument with one byte in each char. */
  public String text(int position) {
    return Bytes.text(args[position]);
  }

  /** The argument in upper case, cut off where no keyword is that long. */
  public String word(int position) {
    return Bytes.excerpt(args[position]).toUpperCase(Locale.ROOT);
  }

  /** Whether the argument is this keyword, in any letter case. */
  public boolean is(int position, String upperCaseKeyword) {
    return Bytes.spell(args[position], upperCaseKeyword);
  }

  /** Whether the argument is this keyword, and at least {@code values} arguments follow it. */
  public boolean is(int position, String upperCaseKeyword, int values) {
    return position + values < args.length && is(position, upperCaseKeyword);
  }

  /** The choice whose name the argument spells, in any letter case. */
  public <E extends Enum<E>> @Nullable E keyword(int position, E[] choices) {
    for (E choice : choices) {
      if (is(position, choice.name())) {
        return choice;
      }
    }
    return null;
  }

  public long longArg(int position) {
    return Longs.parse(args[position]);
  }

  /** An integer within inclusive bounds, with Redis's general errors. */
  public long longArg(int position, long min, long max) {
    long value = longArg(position);
    if (value < min || value > max) {
      throw new ErrorReply("ERR value is out of range, value must between " + min + " and " + max);
    }
    return value;
  }

  /** An integer of at least {@code min}, with one error for any other argument. */
  public long longArg(int position, long min, String error) {
    long value = Longs.parse(args[position], error);
    if (value < min) {
      throw new ErrorReply(error);
    }
    return value;
  }

  /** Whether rules limit the caller. If not, there is no need for {@link #requireAccess}. */
  public boolean isRestricted() {
    return Restrictions.of(session) != null;
  }

  /** Throws {@code NOPERM} unless the caller may also use these keys, which no key spec names. */
  public void requireAccess(List<Reach> reaches) {
    Restrictions restrictions = Restrictions.of(session);
    String refusal = restrictions == null ? null : restrictions.refusal(this, reaches);
    if (refusal != null) {
      throw new ErrorReply(refusal);
    }
  }

  public ErrorReply wrongArity() {
    return ErrorReply.wrongArity(spec.name());
  }

  /**
   * Ends the handler without a reply. It runs again from its start when one of the keys changes,
   * and may then block again without losing its turn. A nested call gets the timeout reply at once.
   */
  public void block(Blocking blocking, List<byte[]> keys, long timeoutMillis) {
    if (nested) {
      blocking.timeoutReply().accept(reply());
    } else {
      context.blocker().block(this, blocking, keys, timeoutMillis);
    }
  }

  /**
   * For a blocked command, the position in the value (such as an event's number) up to which
   * nothing has been signalled that it waits for, so that it need not search that part again. It is
   * the greatest long if there was no signal yet, and 0 if nothing is known.
   */
  public long quietUntil() {
    return isWaiting() ? context.blocker().quietUntil(this) : quietUntilAtEnd;
  }

  /** After {@link #block}: runs the handler again after this delay, even if no key has changed. */
  public void retryAfter(long delayMillis) {
    context.blocker().retryAfter(this, delayMillis);
  }

  /**
   * Ends the handler without a reply, until {@link #resume}. The call must not be running in a
   * transaction or script.
   */
  public void suspend() {
    context.blocker().block(this, Blocking.SUSPENDED, List.of(), FOREVER);
  }

  /** Whether it is blocked or suspended, and its client has not given up. */
  public boolean isWaiting() {
    return context.blocker().isWaiting(this);
  }

  /** Ends this call's wait with a reply. It does nothing if the client has given up. */
  public void resume(Consumer<ReplySink> reply) {
    if (isWaiting()) {
      quietUntilAtEnd = quietUntil();
      session.stopWaiting();
      session.countFinishedCommand();
      session.requestDelivery();
      reply.accept(reply());
    }
  }
}
