package dev.millrace.broker.internal.lua.runtime;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * What a function returns: a single value as itself, and any other number of them as an {@code
 * Object[]}. Nobody changes such an array, nor an array of arguments.
 */
public final class Results {
  /** No values: an empty result, or an empty list of arguments. */
  public static final @Nullable Object[] NONE = {};

  private Results() {}

  public static @Nullable Object[] of(@Nullable Object... values) {
    return values;
  }

  public static @Nullable Object first(@Nullable Object results) {
    return results instanceof Object[] values ? at(values, 0) : results;
  }

  /** The value at an index from 0, or nil past the end. */
  public static @Nullable Object get(@Nullable Object results, int index) {
    if (results instanceof Object[] values) {
      return at(values, index);
    }
    return index == 0 ? results : null;
  }

  /** The value at an index from 0, or nil past the end. */
  public static @Nullable Object at(@Nullable Object[] values, int index) {
    return index < values.length ? values[index] : null;
  }

  /** The values from an index on. */
  public static @Nullable Object[] from(@Nullable Object[] values, int index) {
    if (index == 0) {
      return values;
    }
    return index >= values.length ? NONE : Arrays.copyOfRange(values, index, values.length);
  }

  public static @Nullable Object[] toArray(@Nullable Object results) {
    return results instanceof Object[] values ? values : of(results);
  }

  /** The leading values, then all the results. */
  public static @Nullable Object[] join(@Nullable Object[] leading, @Nullable Object results) {
    @Nullable Object[] rest = toArray(results);
    if (rest.length == 0) {
      return leading;
    }
    @Nullable Object[] all = Arrays.copyOf(leading, leading.length + rest.length);
    System.arraycopy(rest, 0, all, leading.length, rest.length);
    return all;
  }

  /** The first {@code count} of three values. */
  public static @Nullable Object[] pack(
      int count, @Nullable Object a, @Nullable Object b, @Nullable Object c) {
    return switch (count) {
      case 0 -> NONE;
      case 1 -> of(a);
      case 2 -> of(a, b);
      default -> of(a, b, c);
    };
  }
}
