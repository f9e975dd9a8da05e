package dev.millrace.server.dashboard.internal;

import static io.netty.handler.codec.http.HttpResponseStatus.BAD_REQUEST;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.broker.internal.bytes.Bytes;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;

/** An HTTP request, copied out of Netty's buffers. Its parameters are bytes, as keys are. */
final class Request {
  final HttpMethod method;
  final HttpHeaders headers;
  final String path;
  final byte[] body;
  final InetAddress peer;
  final InetAddress local;
  private final Map<String, List<String>> parameters;

  Request(FullHttpRequest http, SocketChannel socket) {
    if (http.decoderResult().isFailure()) {
      throw new HttpError(BAD_REQUEST, "The request is malformed, or its head is too long.");
    }
    QueryStringDecoder uri = new QueryStringDecoder(http.uri(), ISO_8859_1);
    try {
      path = uri.path();
      parameters = uri.parameters();
    } catch (IllegalArgumentException e) {
      throw new HttpError(BAD_REQUEST, "The address has a malformed escape.");
    }
    method = http.method();
    headers = http.headers();
    body = ByteBufUtil.getBytes(http.content());
    peer = socket.remoteAddress().getAddress();
    local = socket.localAddress().getAddress();
  }

  /** Whether the parameter is there and not empty. */
  boolean has(String name) {
    return !text(name, "").isEmpty();
  }

  /** A parameter's bytes, which are empty if it is missing. */
  byte[] bytes(String name) {
    return Bytes.of(text(name, ""));
  }

  /** A parameter as text, with one byte in each char. */
  String text(String name, String ifEmpty) {
    List<String> values = parameters.get(name);
    return values == null || values.get(0).isEmpty() ? ifEmpty : values.get(0);
  }

  /** A position in a listing, which is its start if the parameter is missing. */
  long offset(String name) {
    String digits = text(name, "0");
    if (!digits.matches("\\d{1,10}")) {
      throw new HttpError(BAD_REQUEST, "'" + name + "' must be a whole number.");
    }
    return Long.parseLong(digits);
  }
}
