-- Imports the photo named by PHOTO, and prints what darktable shows for it.
local darktable = require("darktable")

local image = darktable.database.import(os.getenv("PHOTO"))
print("date " .. image.exif_datetime_taken)
for _, tag in ipairs(darktable.tags.get_tags(image)) do
  print("tag " .. tag.name)
end
