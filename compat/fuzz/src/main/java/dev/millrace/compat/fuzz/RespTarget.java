package dev.millrace.compat.fuzz;

import dev.millrace.server.codec.BlockPool;
import dev.millrace.server.codec.ProtocolException;
import dev.millrace.server.codec.RequestParser;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Requests parse the same way however they are split into reads. */
public final class RespTarget {
  private RespTarget() {}

  public static void fuzzerTestOneInput(byte[] input) {
    List<String> whole = parse(input, input.length);
    List<String> split = parse(input, 1 + Math.floorMod(Arrays.hashCode(input), 23));
    if (!whole.equals(split)) {
      throw new AssertionError("whole: " + whole + ", split: " + split);
    }
  }

  private static List<String> parse(byte[] input, int readBytes) {
    List<String> outcomes = new ArrayList<>();
    RequestParser parser = new RequestParser(new BlockPool());
    parser.limit(512 << 20, input.length % 8 != 0);
    try {
      for (int at = 0; at < input.length; at += readBytes) {
        parser.append(Unpooled.wrappedBuffer(input, at, Math.min(readBytes, input.length - at)));
        for (byte[][] command = parser.next(); command != null; command = parser.next()) {
          outcomes.add(command[0].length + Arrays.deepToString(command));
        }
      }
    } catch (ProtocolException e) {
      outcomes.add(e.toString());
    }
    return outcomes;
  }
}
