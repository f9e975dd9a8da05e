package dev.millrace.server;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.Broker;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@DisabledOnOs(OS.WINDOWS)
class UnixSocketTest {
  @TempDir Path directory;
  private Path file;
  private Broker broker;

  @BeforeEach
  void open() {
    file = directory.resolve("s");
    broker = Broker.builder().config("port", "0").config("unixsocket", file.toString()).build();
  }

  @AfterEach
  void close() {
    broker.close();
  }

  @Test
  void aStaleSocketGivesWayToAPrivateOne() throws IOException {
    ServerSocketChannel.open(StandardProtocolFamily.UNIX)
        .bind(UnixDomainSocketAddress.of(file))
        .close();
    try (RespServer server = RespServer.startAsConfigured(broker)) {
      assertThat(server.addresses()).isEmpty();
      assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
          .isEqualTo("rwx------");
      assertThat(exchange("CLIENT INFO\r\n")).contains("addr=" + file + ":0 ", "flags=U");
      String value = "v".repeat(2_000_000);
      assertThat(exchange(Wire.array("ECHO", value)).equals(Wire.bulk(value))).isTrue();
    }
    assertThat(file).doesNotExist();
  }

  @Test
  void aLiveSocketIsLeftAlone() throws IOException {
    try (RespServer unused = RespServer.startAsConfigured(broker)) {
      assertThatThrownBy(() -> RespServer.startAsConfigured(broker))
          .hasMessageContaining("another process listens");
      assertThat(exchange("PING\r\n")).isEqualTo("+PONG\r\n");
    }
  }

  @Test
  void anotherFileIsLeftAlone() throws IOException {
    Files.writeString(file, "precious");
    assertThatThrownBy(() -> RespServer.startAsConfigured(broker))
        .hasMessageContaining("is no socket");
    assertThat(file).hasContent("precious");
  }

  /** Stops sending before it reads, as a shell pipeline does. */
  private String exchange(String request) throws IOException {
    try (SocketChannel socket = SocketChannel.open(UnixDomainSocketAddress.of(file))) {
      socket.write(ByteBuffer.wrap(request.getBytes(ISO_8859_1)));
      return new String(
          Channels.newInputStream(socket.shutdownOutput()).readAllBytes(), ISO_8859_1);
    }
  }
}
