package dev.millrace.compat.differential;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** A RESP client that interprets nothing, so that every type byte can be compared. */
final class Connection implements AutoCloseable {
  /** How long any wait may last. Only a hung server comes near it. */
  static final Duration PATIENCE = Duration.ofSeconds(60);

  private static final String FENCE = "end of pushes";

  private final Socket socket;
  private final DataInputStream input;

  Connection(int port) throws IOException {
    socket = new Socket(InetAddress.getLoopbackAddress(), port);
    socket.setTcpNoDelay(true);
    socket.setSoTimeout((int) PATIENCE.toMillis());
    input = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
  }

  /** For the test's own requests, which must succeed. */
  Frame call(String... words) throws IOException {
    Command command = Command.of(words);
    send(command);
    Frame reply = read();
    if (reply.isError()) {
      throw new IOException(command + " failed on port " + socket.getPort() + ": " + reply);
    }
    return reply;
  }

  List<Frame> pipeline(List<Command> commands) throws IOException {
    send(commands.toArray(Command[]::new));
    return read(commands.size());
  }

  /** Returns all that the server has pushed so far, by reading up to the reply to a PING. */
  List<Frame> drain() throws IOException {
    send(Command.of("PING", FENCE));
    List<Frame> frames = new ArrayList<>();
    while (true) {
      Frame frame = read();
      if (frame.text().equals(FENCE) || frame.texts().contains(FENCE)) {
        return frames;
      }
      frames.add(frame);
    }
  }

  void send(Command... commands) throws IOException {
    StringBuilder request = new StringBuilder();
    for (Command command : commands) {
      request.append('*').append(command.size()).append("\r\n");
      for (String word : command.words()) {
        request.append('$').append(word.length()).append("\r\n").append(word).append("\r\n");
      }
    }
    socket.getOutputStream().write(request.toString().getBytes(ISO_8859_1));
  }

  boolean hasInput() throws IOException {
    return input.available() > 0;
  }

  Frame read() throws IOException {
    char type = (char) input.readUnsignedByte();
    String line = readLine();
    if ((type == '$' || type == '*') && line.equals("-1")) {
      return Frame.scalar('_', type + line);
    }
    return switch (type) {
      case '+', '-', ':', ',', '#', '(', '_' -> Frame.scalar(type, line);
      case '$', '=', '!' -> Frame.scalar(type, readBlob(Integer.parseInt(line)));
      case '*', '~', '>' -> new Frame(type, "", read(Integer.parseInt(line)));
      case '%' -> new Frame(type, "", read(2 * Integer.parseInt(line)));
      default -> throw new IOException("Not RESP: " + Command.quoted(type + line));
    };
  }

  private List<Frame> read(int count) throws IOException {
    List<Frame> frames = new ArrayList<>();
    while (frames.size() < count) {
      frames.add(read());
    }
    return frames;
  }

  private String readBlob(int length) throws IOException {
    String blob = new String(input.readNBytes(length), ISO_8859_1);
    if (!readLine().isEmpty()) {
      throw new IOException("A string is longer than its stated length: " + Command.quoted(blob));
    }
    return blob;
  }

  private String readLine() throws IOException {
    StringBuilder line = new StringBuilder();
    for (int next = input.readUnsignedByte(); next != '\r'; next = input.readUnsignedByte()) {
      line.append((char) next);
    }
    if (input.readUnsignedByte() != '\n') {
      throw new IOException("A carriage return inside a line: " + line);
    }
    return line.toString();
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
