/* extra_post SEGMENT OFFSET: posts the semaphore that lies there, as a stray process might. */
#include <fcntl.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/mman.h>

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    size_t offset = strtoul(argv[2], NULL, 10);
    char *segment = mmap(NULL, offset + sizeof(sem_t), PROT_READ | PROT_WRITE, MAP_SHARED,
                         open(argv[1], O_RDWR), 0);
    return segment == MAP_FAILED || sem_post((sem_t *)(segment + offset)) != 0;
}
