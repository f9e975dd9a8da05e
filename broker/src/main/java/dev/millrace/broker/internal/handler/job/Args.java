package dev.millrace.broker.internal.handler.job;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.jobs.Job;
import dev.millrace.broker.internal.jobs.JobOptions;
import dev.millrace.broker.internal.jobs.JobState;
import dev.millrace.broker.internal.jobs.QueueSetting;
import dev.millrace.broker.internal.reply.ErrorReply;
import java.util.EnumSet;
import java.util.Set;

/** Reads a command's arguments from left to right, with errors that name the argument. */
final class Args {
  private static final int EXCERPT_LENGTH = 64;

  final Call call;
  private int position;

  Args(Call call, int position) {
    this.call = call;
    this.position = position;
  }

  boolean hasMore() {
    return position < call.count();
  }

  /** Skips the next argument if it is this keyword, and returns whether it was. */
  boolean skip(String keyword) {
    boolean found = hasMore() && call.is(position, keyword);
    position += found ? 1 : 0;
    return found;
  }

  void expect(String keyword) {
    if (!skip(keyword)) {
      throw unexpected();
    }
  }

  void expectEnd() {
    if (hasMore()) {
      throw unexpected();
    }
  }

  byte[] bytes() {
    if (!hasMore()) {
      throw unexpected();
    }
    return call.arg(position++);
  }

  byte[] nonEmpty(String what) {
    byte[] bytes = bytes();
    if (bytes.length == 0) {
      throw new ErrorReply("ERR " + what + " must not be empty");
    }
    return bytes;
  }

  long number(String what, long min, long max) {
    byte[] digits = bytes();
    if (Longs.isValid(digits)) {
      long value = Longs.parse(digits);
      if (value >= min && value <= max) {
        return value;
      }
    }
    throw new ErrorReply("ERR " + what + " must be an integer from " + min + " to " + max);
  }

  int integer(String what, int min, int max) {
    return (int) number(what, min, max);
  }

  /** A duration or a time. */
  long millis(String what, long min) {
    return number(what, min, Job.MAX_MILLIS);
  }

  long setting(QueueSetting setting, String what) {
    return setting.takesNone() && skip("NONE")
        ? QueueSetting.NONE
        : number(what, setting.min(), setting.max());
  }

  int priority() {
    return integer("PRIORITY", -JobOptions.MAX_PRIORITY, JobOptions.MAX_PRIORITY);
  }

  /**
   * Reads a lease's token. An argument that is not a number gives a token that holds no job, and no
   * error.
   */
  long token() {
    byte[] digits = bytes();
    return Longs.isValid(digits) ? Longs.parse(digits) : Job.UNSET;
  }

  JobState state() {
    return choice("state", JobState.values(), bytes());
  }

  <E extends Enum<E>> E choice(String what, E[] choices) {
    return choice(what, choices, bytes());
  }

  /** Reads one argument that names constants, with commas between them. */
  <E extends Enum<E>> Set<E> choices(String what, Class<E> type) {
    Set<E> chosen = EnumSet.noneOf(type);
    for (String word : Bytes.text(bytes()).split(",", -1)) {
      chosen.add(choice(what, type.getEnumConstants(), Bytes.of(word)));
    }
    return chosen;
  }

  /** The constant that a word names, with hyphens for underscores and in any letter case. */
  static <E extends Enum<E>> E choice(String what, E[] choices, byte[] word) {
    for (E choice : choices) {
      if (Bytes.spell(word, choice.name().replace('_', '-'))) {
        return choice;
      }
    }
    throw new ErrorReply("ERR unknown " + what + " '" + Bytes.excerpt(word, EXCERPT_LENGTH) + "'");
  }

  ErrorReply unexpected() {
    return new ErrorReply(
        hasMore()
            ? "ERR syntax error at '" + Bytes.excerpt(call.arg(position), EXCERPT_LENGTH) + "'"
            : "ERR syntax error: an argument is missing at the end");
  }
}
