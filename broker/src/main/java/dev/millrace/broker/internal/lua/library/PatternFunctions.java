package dev.millrace.broker.internal.lua.library;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.lua.runtime.Arguments;
import dev.millrace.broker.internal.lua.runtime.Indexing;
import dev.millrace.broker.internal.lua.runtime.Library;
import dev.millrace.broker.internal.lua.runtime.LuaFunction;
import dev.millrace.broker.internal.lua.runtime.LuaState;
import dev.millrace.broker.internal.lua.runtime.NativeFunction;
import dev.millrace.broker.internal.lua.runtime.Results;
import dev.millrace.broker.internal.lua.runtime.Values;
import dev.millrace.broker.internal.lua.value.ByteBuilder;
import dev.millrace.broker.internal.lua.value.LuaString;
import dev.millrace.broker.internal.lua.value.LuaTable;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** {@code string.find}, {@code match}, {@code gmatch} and {@code gsub}. */
final class PatternFunctions {
  private static final String SPECIALS = "^$*+?.([%-";

  private PatternFunctions() {}

  static void install(Library library) {
    library.variadic("find", PatternFunctions::find);
    library.fixed("match", PatternFunctions::match);
    library.fixed(
        "gmatch",
        (state, subject, pattern, c) -> {
          PatternMatcher matcher = matcher(state, subject, pattern);
          state.memory().charge(matcher, 160);
          return NativeFunction.fixed(new Matches(matcher));
        });
    library.table().put("gfind", library.table().get(LuaString.of("gmatch")));
    library.variadic("gsub", PatternFunctions::substitute);
  }

  private static PatternMatcher matcher(
      LuaState state, @Nullable Object subject, @Nullable Object pattern) {
    return new PatternMatcher(
        state,
        Arguments.string(state, subject, 1).bytes(),
        Arguments.string(state, pattern, 2).bytes());
  }

  private static int start(LuaState state, @Nullable Object position, int length) {
    return (int)
        Math.max(
            0,
            Math.min(
                StringLibrary.absolute(Arguments.wideInteger(state, position, 3, 1), length) - 1,
                length));
  }

  private static @Nullable Object find(LuaState state, @Nullable Object[] arguments) {
    byte[] subject = Arguments.string(state, Results.at(arguments, 0), 1).bytes();
    byte[] pattern = Arguments.string(state, Results.at(arguments, 1), 2).bytes();
    int from = start(state, Results.at(arguments, 2), subject.length);
    if (Values.isTrue(Results.at(arguments, 3)) || isLiteral(pattern)) {
      int index = indexOf(state, subject, pattern, from);
      return index < 0 ? null : Results.of(index + 1.0, (double) index + pattern.length);
    }
    PatternMatcher matcher = new PatternMatcher(state, subject, pattern);
    if (!matcher.search(from, true)) {
      return null;
    }
    return Results.join(
        Results.of(matcher.start() + 1.0, (double) matcher.end()),
        matcher.captureCount() == 0 ? Results.NONE : matcher.captures());
  }

  private static boolean isLiteral(byte[] pattern) {
    for (int i = 0; i < pattern.length && pattern[i] != 0; i++) {
      if (SPECIALS.indexOf(pattern[i]) >= 0) {
        return false;
      }
    }
    return true;
  }

  private static int indexOf(LuaState state, byte[] subject, byte[] wanted, int from) {
    for (int i = from; i <= subject.length - wanted.length; i++) {
      if (wanted.length == 0 || subject[i] == wanted[0]) {
        int agreeing = Arrays.mismatch(subject, i, i + wanted.length, wanted, 0, wanted.length);
        if (agreeing < 0) {
          return i;
        }
        state.workOnBytes(agreeing);
      }
      state.work(1);
    }
    return -1;
  }

  private static @Nullable Object match(
      LuaState state,
      @Nullable Object subject,
      @Nullable Object pattern,
      @Nullable Object position) {
    PatternMatcher matcher = matcher(state, subject, pattern);
    return matcher.search(start(state, position, matcher.subject.length), true)
        ? matcher.captures()
        : null;
  }

  private static Object substitute(LuaState state, @Nullable Object[] arguments) {
    PatternMatcher matcher = matcher(state, Results.at(arguments, 0), Results.at(arguments, 1));
    byte[] subject = matcher.subject;
    int limit = Arguments.integer(state, Results.at(arguments, 3), 4, subject.length + 1);
    Object replacement = Results.at(arguments, 2);
    LuaString template = Values.toLuaString(replacement);
    if (template == null
        && !(replacement instanceof LuaTable || replacement instanceof LuaFunction)) {
      throw Arguments.bad(state, 3, "string/function/table expected");
    }
    ByteBuilder out = new ByteBuilder(state.memory());
    int copied = 0;
    int count = 0;
    for (int from = 0; count < limit && matcher.search(from, true); from = matcher.resumeAt()) {
      out.append(subject, copied, matcher.start());
      if (template != null) {
        expand(template.bytes(), matcher, out);
      } else {
        lookUp(state, replacement, matcher, out);
      }
      copied = matcher.end();
      count++;
      if (matcher.isAnchored()) {
        break;
      }
    }
    out.append(subject, copied, subject.length);
    state.workOnBytes(out.length());
    return Results.of(out.build(), (double) count);
  }

  private static void expand(byte[] template, PatternMatcher matcher, ByteBuilder out) {
    int i = 0;
    while (i < template.length) {
      byte c = template[i++];
      if (c != '%') {
        out.append(c);
        continue;
      }
      c = i < template.length ? template[i++] : 0;
      if (c == '0') {
        out.append(matcher.subject, matcher.start(), matcher.end());
      } else if (c >= '1' && c <= '9') {
        out.append(requireNonNull(Values.toLuaString(matcher.capture(c - '1'))).bytes());
      } else {
        out.append(c);
      }
    }
  }

  private static void lookUp(
      LuaState state, @Nullable Object source, PatternMatcher matcher, ByteBuilder out) {
    Object value =
        source instanceof LuaTable
            ? Indexing.get(source, matcher.capture(0), state, null)
            : Results.first(state.call(source, Results.toArray(matcher.captures())));
    LuaString text = Values.toLuaString(value);
    if (text != null) {
      out.append(text.bytes());
    } else if (Values.isTrue(value)) {
      throw state.error("invalid replacement value (a " + Values.typeName(value) + ")");
    } else {
      out.append(matcher.subject, matcher.start(), matcher.end());
    }
  }

  /** The iterator of {@code gmatch}, in which a leading {@code ^} is no anchor. */
  private static final class Matches implements NativeFunction.Fixed {
    private final PatternMatcher matcher;
    private int from;

    Matches(PatternMatcher matcher) {
      this.matcher = matcher;
    }

    @Override
    public Object call(LuaState state, @Nullable Object a, @Nullable Object b, @Nullable Object c) {
      matcher.moveTo(state);
      if (!matcher.search(from, false)) {
        return Results.NONE;
      }
      from = matcher.resumeAt();
      return matcher.captures();
    }
  }
}
