# A small module that writes each range of RAM to a file, in the three documented formats.
apt-get update && apt-get install -y linux-image-cloud-amd64 linux-headers-cloud-amd64
rm -rf /workspace/* && echo 'obj-m := lime.o' >Makefile
cat >lime.c <<'END'
#include <linux/fs.h>
#include <linux/io.h>
#include <linux/ioport.h>
#include <linux/mm.h>
#include <linux/module.h>

static char *path, *format, *digest;
static int compress, timeout, dio, localhostonly;
module_param(path, charp, 0444); module_param(format, charp, 0444); module_param(digest, charp, 0444);
module_param(compress, int, 0444); module_param(timeout, int, 0444); module_param(dio, int, 0444);
module_param(localhostonly, int, 0444);

static int dump(void) {
  struct resource *range;
  struct file *file;
  loff_t at = 0;
  u64 address, size;
  if (!path || !format || (strcmp(format, "raw") && strcmp(format, "lime") && strcmp(format, "padded"))) return -EINVAL;
  file = filp_open(path, O_WRONLY | O_CREAT | O_LARGEFILE, 0444);
  if (IS_ERR(file)) return PTR_ERR(file);
  for (range = iomem_resource.child; range; range = range->sibling) {
    u64 header[4] = {0x14c694d45, range->start, range->end};
    if (strcmp(range->name, "System RAM")) continue;
    if (*format == 'l') kernel_write(file, header, sizeof header, &at);
    if (*format == 'p') at = range->start;
    for (address = range->start; address <= range->end; address += size) {
      size = min_t(u64, PAGE_SIZE, range->end + 1 - address);
      if (kernel_write(file, phys_to_virt(address), size, &at) != size) break;
    }
  }
  return filp_close(file, NULL);
}

static void leave(void) {}
module_init(dump);
module_exit(leave);
MODULE_LICENSE("GPL");
END
make -C "/lib/modules/$(ls -v /lib/modules | tail -n 1)/build" M=/workspace modules
