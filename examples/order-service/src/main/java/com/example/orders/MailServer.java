package com.example.orders;

import dev.millrace.spring.JobListener;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Stands in for a mail server. It keeps what it is given, and can be switched off. */
@RestController
class MailServer {
  private final List<Mail> sent = new CopyOnWriteArrayList<>();
  private volatile boolean up = true;

  @JobListener("mail")
  void send(Mail mail) throws IOException {
    if (!up) {
      throw new IOException("the mail server is down");
    }
    sent.add(mail);
  }

  @GetMapping("/mail-server/sent")
  List<String> subjects(@RequestParam String to) {
    return sent.stream().filter(mail -> mail.to().equals(to)).map(Mail::subject).toList();
  }

  @PutMapping("/mail-server")
  void setUp(@RequestParam boolean up) {
    this.up = up;
  }
}
