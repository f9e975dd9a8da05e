package dev.millrace.broker.internal.command;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Longs;
import java.util.List;
import java.util.function.IntConsumer;

/** Where some of a command's keys stand among its arguments, counting its name as 0. */
public sealed interface KeySpec {
  KeyUse use();

  /** Gives each key's position, or returns false if the arguments do not fit this spec. */
  boolean locate(byte[][] args, IntConsumer positions);

  static KeySpec at(int position, KeyUse use) {
    return new Range(position, position, 1, use);
  }

  /** Every argument from {@code first} on. */
  static KeySpec from(int first, KeyUse use) {
    return new Range(first, -1, 1, use);
  }

  /** Keys that follow their count, which stands at {@code countPosition}. */
  static KeySpec counted(int countPosition, KeyUse use) {
    return new Counted(countPosition, 1, use);
  }

  /** Every {@code step}th argument; a negative {@code last} counts from the end. */
  record Range(int first, int last, int step, KeyUse use) implements KeySpec {
    @Override
    public boolean locate(byte[][] args, IntConsumer positions) {
      return each(first, last < 0 ? args.length + last : last, step, args, positions);
    }
  }

  /** A count, then that many keys, {@code step} apart. */
  record Counted(int countPosition, int step, KeyUse use) implements KeySpec {
    @Override
    public boolean locate(byte[][] args, IntConsumer positions) {
      if (countPosition >= args.length || !Longs.isValid(args[countPosition])) {
        return false;
      }
      long count = Longs.parse(args[countPosition]);
      return count >= 0
          && count < args.length
          && each(countPosition + 1, countPosition + 1 + (count - 1) * step, step, args, positions);
    }
  }

  /** The first half of what follows a keyword, sought from {@code start}, as in {@code XREAD}. */
  record HalfAfter(String keyword, int start, KeyUse use) implements KeySpec {
    @Override
    public boolean locate(byte[][] args, IntConsumer positions) {
      for (int position = 1; position < args.length - 1; position++) {
        if (Bytes.spell(args[position], "GROUP")) {
          // The names of the group and the consumer could spell the keyword.
          position += 2;
        } else if (position >= start && Bytes.spell(args[position], keyword)) {
          int last = position + (args.length - position - 1) / 2;
          return each(position + 1, last, 1, args, positions);
        }
      }
      return false;
    }
  }

  /**
   * The key after the last use of a keyword that may be missing, sought from {@code start}.
   *
   * @param others the other keywords whose argument is free text, and so could spell this one
   */
  record OneAfter(String keyword, List<String> others, int start, KeyUse use) implements KeySpec {
    @Override
    public boolean locate(byte[][] args, IntConsumer positions) {
      int found = start;
      for (int position = start; position < args.length - 1; position++) {
        byte[] word = args[position];
        if (Bytes.spell(word, keyword)) {
          found = ++position;
        } else if (others.stream().anyMatch(other -> Bytes.spell(word, other))) {
          position++;
        }
      }
      if (found > start) {
        positions.accept(found);
      }
      return true;
    }
  }

  /** The keys of {@code MIGRATE}: all that follow {@code KEYS}, or else argument 3. */
  record Migrated(KeyUse use) implements KeySpec {
    public static final int SINGLE = 3;
    private static final int FIRST_OPTION = 6;

    /** How many arguments after this word are a user's name or password. */
    public static int credentialsAfter(byte[] word) {
      return Bytes.spell(word, "AUTH") ? 1 : Bytes.spell(word, "AUTH2") ? 2 : 0;
    }

    @Override
    public boolean locate(byte[][] args, IntConsumer positions) {
      for (int position = FIRST_OPTION; position < args.length; position++) {
        if (Bytes.spell(args[position], "KEYS")) {
          return each(position + 1, args.length - 1, 1, args, positions);
        }
        // A user's name or password could spell the keyword.
        position += credentialsAfter(args[position]);
      }
      return each(SINGLE, SINGLE, 1, args, positions);
    }
  }

  /** Keys whose names come from the data, as with the patterns of {@code SORT}. */
  record Derived(KeyUse use) implements KeySpec {
    @Override
    public boolean locate(byte[][] args, IntConsumer positions) {
      return true;
    }
  }

  private static boolean each(int first, long last, int step, byte[][] args, IntConsumer out) {
    if (last >= args.length) {
      return false;
    }
    for (int position = first; position <= last; position += step) {
      out.accept(position);
    }
    return true;
  }
}
