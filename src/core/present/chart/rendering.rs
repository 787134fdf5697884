//! A figure as PDF or PNG. Its font is built in, since servers seldom have any.

use anyhow::{Context, Result, anyhow};
use krilla::geom::Size;
use krilla::page::PageSettings;
use krilla_svg::{SurfaceExt, SvgSettings};
use resvg::{tiny_skia, usvg};

const POINTS_PER_INCH: f32 = 72.0;
const PIXELS_PER_INCH: f32 = 300.0;

/// Its size is in points.
fn parsed(svg: &str) -> Result<usvg::Tree> {
    let mut options = usvg::Options { dpi: POINTS_PER_INCH, ..usvg::Options::default() };
    options.fontdb_mut().load_font_data(dejavu::sans::regular().to_vec());
    Ok(usvg::Tree::from_str(svg, &options)?)
}

pub fn pdf(svg: &str) -> Result<Vec<u8>> {
    let tree = parsed(svg)?;
    let size = Size::from_wh(tree.size().width(), tree.size().height()).context("the figure is empty")?;
    let mut document = krilla::Document::new();
    let mut page = document.start_page_with(PageSettings::new(size));
    let mut surface = page.surface();
    surface.draw_svg(&tree, size, SvgSettings::default());
    surface.finish();
    page.finish();
    document.finish().map_err(|error| anyhow!("cannot make the PDF: {error:?}"))
}

pub fn png(svg: &str) -> Result<Vec<u8>> {
    let tree = parsed(svg)?;
    let scale = PIXELS_PER_INCH / POINTS_PER_INCH;
    let [width, height] = [tree.size().width(), tree.size().height()].map(|points| (points * scale) as u32);
    let mut pixels = tiny_skia::Pixmap::new(width, height).context("the figure is empty")?;
    resvg::render(&tree, tiny_skia::Transform::from_scale(scale, scale), &mut pixels.as_mut());
    Ok(pixels.encode_png()?)
}
