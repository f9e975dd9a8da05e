package dev.millrace.server.dashboard.internal;

import dev.millrace.broker.BrokerException;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;

/** Why a request is not served, in words for its sender. */
final class HttpError extends RuntimeException {
  private static final long serialVersionUID = 1L;

  final transient HttpResponseStatus status;

  HttpError(HttpResponseStatus status, String message) {
    super(message, null, false, false);
    this.status = status;
  }

  static HttpError of(BrokerException error) {
    String line = String.valueOf(error.getMessage());
    if (error.code().equals("MOVED") || error.code().equals("ASK")) {
      String leader = line.substring(line.lastIndexOf(' ') + 1);
      return new HttpError(
          HttpResponseStatus.MISDIRECTED_REQUEST,
          "The shard for that is led by " + leader + ". Use the dashboard of that node.");
    }
    HttpResponseStatus status =
        switch (error.code()) {
          case "NOAUTH", "WRONGPASS" -> HttpResponseStatus.UNAUTHORIZED;
          case "NOPERM" -> HttpResponseStatus.FORBIDDEN;
          case "BUSY", "MISCONF", "OOM", "CLUSTERDOWN", "TRYAGAIN" ->
              HttpResponseStatus.SERVICE_UNAVAILABLE;
          default -> HttpResponseStatus.BAD_REQUEST;
        };
    return new HttpError(status, line);
  }

  FullHttpResponse toResponse() {
    FullHttpResponse response = Responses.text(status, getMessage() + "\n");
    if (status.equals(HttpResponseStatus.UNAUTHORIZED)) {
      response.headers().set("www-authenticate", "Basic realm=\"Millrace\", charset=\"UTF-8\"");
    }
    return response;
  }
}
