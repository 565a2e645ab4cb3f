/* The load for benchmarks/proxy.py. In C, so that the client and the origin are never what limits a proxy.
 *   proxy_load origin PORT                      echoes; after a first byte of `B`, sends without end
 *   proxy_load tunnels PROXY_PORT TARGET COUNT  16 at a time: CONNECT, a 512-byte echo, close
 *   proxy_load single PROXY_PORT TARGET COUNT   the same, one at a time
 *   proxy_load bulk PROXY_PORT TARGET MEGABYTES down one tunnel
 * A TARGET with no port is a name to connect to directly, on PROXY_PORT, as a command under `netguard run` does.
 */
#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CLIENTS = 16, ORIGINS = 64, ECHO = 512, BLOCK = 1 << 20 };
static char block[BLOCK];
static struct sockaddr_in address = {.sin_family = AF_INET};
static const char *target;
static long count;
static int listener;

static void require(int holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "proxy_load: %s failed\n", what);
        exit(1);
    }
}

static void *origin(void *unused) {
    char data[ECHO];
    for (ssize_t size;;) {
        int fd = accept(listener, NULL, NULL);
        while ((size = read(fd, data, sizeof data)) > 0 && write(fd, data, size) > 0)
            while (data[0] == 'B' && write(fd, block, BLOCK) > 0) {}
        close(fd);
    }
    return unused;
}

static int tunnel(void) {
    char head[1024];
    int fd = socket(AF_INET, SOCK_STREAM, 0), size = 0;
    require(connect(fd, (struct sockaddr *)&address, sizeof address) == 0, "connect");
    if (!strchr(target, ':')) return fd;
    require(dprintf(fd, "CONNECT %s HTTP/1.1\r\nHost: %s\r\n\r\n", target, target) > 0, "request");
    do {
        ssize_t more = read(fd, head + size, sizeof head - 1 - size);
        require(more > 0, "reply");
        head[size += more] = 0;
    } while (!strstr(head, "\r\n\r\n"));
    require(strncmp(head + 8, " 200", 4) == 0, head);
    return fd;
}

static void *client(void *unused) {
    char data[ECHO];
    while (__atomic_fetch_sub(&count, 1, __ATOMIC_RELAXED) > 0) {
        int fd = tunnel();
        require(write(fd, block, ECHO) == ECHO && recv(fd, data, ECHO, MSG_WAITALL) == ECHO, "echo");
        close(fd);
    }
    return unused;
}

static void in_threads(void *(*work)(void *), int many) {
    pthread_t threads[ORIGINS];
    for (int i = 0; i < many; i++) pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < many; i++) pthread_join(threads[i], NULL);
}

int main(int argc, char **argv) {
    signal(SIGPIPE, SIG_IGN);
    require(argc >= 3, "usage");
    address.sin_port = htons(atoi(argv[2]));
    if (strcmp(argv[1], "origin") == 0) {
        listener = socket(AF_INET, SOCK_STREAM, 0);
        require(bind(listener, (struct sockaddr *)&address, sizeof address) == 0 && listen(listener, 4096) == 0, "listen");
        in_threads(origin, ORIGINS);
    }
    require(argc == 5, "usage");
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    target = argv[3];
    if (!strchr(target, ':')) {
        struct hostent *found = gethostbyname(target);
        require(found != NULL, "look-up");
        memcpy(&address.sin_addr, found->h_addr, sizeof address.sin_addr);
    }
    count = atol(argv[4]);
    if (strcmp(argv[1], "bulk") != 0) {
        in_threads(client, strcmp(argv[1], "single") == 0 ? 1 : CLIENTS);
        return 0;
    }
    int fd = tunnel();
    require(write(fd, "B", 1) == 1, "start");
    for (ssize_t size, left = count * 1000000; left > 0; left -= size) require((size = read(fd, block, BLOCK)) > 0, "read");
    return 0;
}
