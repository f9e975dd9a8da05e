package dev.millrace.server.dashboard.internal;

import dev.millrace.broker.BrokerException;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.util.Locale;

/** Why a request is not served, in words for its sender. */
final class HttpError extends RuntimeException {
  private static final long serialVersionUID = 1L;
  private static final String DISK_FULL = "Errors writing to the AOF file: No space left on device";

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
          // A full broker has refused the command and still serves, so this is no outage.
          case "OOM" -> HttpResponseStatus.CONFLICT;
          case "MISCONF" ->
              line.contains(DISK_FULL)
                  ? HttpResponseStatus.CONFLICT
                  : HttpResponseStatus.SERVICE_UNAVAILABLE;
          case "BUSY", "CLUSTERDOWN", "TRYAGAIN", "LOADING" ->
              HttpResponseStatus.SERVICE_UNAVAILABLE;
          default -> HttpResponseStatus.BAD_REQUEST;
        };
    return new HttpError(status, sentenceOf(error.code(), line));
  }

  /** Leaves out the error's code, which is for programs. */
  private static String sentenceOf(String code, String line) {
    String words = line.substring(Math.min(code.length(), line.length())).strip();
    return switch (code) {
      case "NOAUTH", "WRONGPASS" ->
          "The user name or password is wrong, or the user is turned off.";
      case "BUSY" -> "The broker is busy with a script. SCRIPT KILL or FUNCTION KILL can end it.";
      case "LOADING" -> "The broker is loading a copy of its primary.";
      case "READONLY" -> "The broker follows another, and takes no writes.";
      case "WRONGTYPE" -> "That name belongs to a key of another type.";
      case "OOM" -> "The broker is short of memory. " + sentence(words);
      case "MISCONF" -> sentence(words.replace(DISK_FULL, "The disk is full"));
      default -> sentence(words.isEmpty() ? line : words);
    };
  }

  private static String sentence(String words) {
    return words.substring(0, 1).toUpperCase(Locale.ROOT)
        + words.substring(1)
        + (words.endsWith(".") ? "" : ".");
  }

  FullHttpResponse toResponse() {
    return Responses.text(status, getMessage() + "\n");
  }

  /**
   * Only a scraper is challenged for credentials. The page has a form of its own, because a browser
   * cannot be made to forget what was typed into its prompt.
   */
  FullHttpResponse toResponse(Request request) {
    FullHttpResponse response = toResponse();
    if (status.equals(HttpResponseStatus.UNAUTHORIZED) && !request.path.startsWith("/api/")) {
      response.headers().set("www-authenticate", "Basic realm=\"Millrace\", charset=\"UTF-8\"");
    }
    return response;
  }
}
