package dev.millrace.client.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.CommandOutput;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.ProtocolKeyword;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** A {@link Request} as Lettuce sends it, which gathers its {@link Response}. */
final class WireCommand extends Command<byte[], byte[], Response> {
  final TrafficMeter traffic;

  WireCommand(Request request, TrafficMeter traffic) {
    super(new Keyword(request.command), new Gatherer(), argumentsOf(request));
    this.traffic = traffic;
  }

  private static CommandArgs<byte[], byte[]> argumentsOf(Request request) {
    CommandArgs<byte[], byte[]> arguments = new CommandArgs<>(ByteArrayCodec.INSTANCE);
    for (Object argument : request.arguments) {
      arguments.add(Request.bytesOf(argument));
    }
    return arguments;
  }

  /** Lettuce 6 asks for {@code name()}, and Lettuce 7 for {@code toString()}. */
  private record Keyword(String name) implements ProtocolKeyword {
    @Override
    public byte[] getBytes() {
      return name.getBytes(UTF_8);
    }

    @Override
    public String toString() {
      return name;
    }
  }

  private static final class Gatherer extends CommandOutput<byte[], byte[], Response> {
    private final Deque<PartialArray> unfinished = new ArrayDeque<>();

    Gatherer() {
      super(ByteArrayCodec.INSTANCE, Response.NIL);
    }

    @Override
    public void set(@Nullable ByteBuffer bytes) {
      add(bytes == null ? Response.NIL : Response.of(codec.decodeValue(bytes)));
    }

    @Override
    public void set(long number) {
      add(Response.of(number));
    }

    @Override
    public void multiArray(int count) {
      if (count > 0) {
        unfinished.push(new PartialArray(count));
      } else {
        add(count < 0 ? Response.NIL : Response.of(new Response[0]));
      }
    }

    private void add(Response item) {
      PartialArray array = unfinished.peek();
      if (array == null) {
        output = item;
        return;
      }
      array.items[array.size++] = item;
      if (array.size == array.items.length) {
        add(Response.of(unfinished.pop().items));
      }
    }
  }

  private static final class PartialArray {
    final Response[] items;
    int size;

    PartialArray(int count) {
      items = new Response[count];
    }
  }
}
